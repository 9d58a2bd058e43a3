# An objective: the worth of the skills that a team has between its members.
#
# learnopt study=optimize objective=examples/skills.yaml k=2
kind: coverage
covers:
  analyst: [statistics, writing]
  engineer: [programming, hardware]
  mathematician: [proofs, statistics]
  programmer: [programming]
  statistician: [statistics, programming]
  writer: [writing]
weights: {programming: 3, statistics: 2, proofs: 3/2}  # any other item has weight 1
