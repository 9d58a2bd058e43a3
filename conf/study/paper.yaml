# @package _global_
about:
  answers: Every study at the paper's settings, into one folder.
  example: study=paper preset=quick

preset: full
seed: 0
shard: null
