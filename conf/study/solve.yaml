# @package _global_
about:
  answers: Which elements should I pick, given my own observations?
  example: study=solve file=examples/observations.csv budget=3

file: null
format: null
value: null
ignore: null
minimize: false
budget: k  # the mean size of the observed sets, rounded
optimizer: inversion
confidence: 0.95
seed: 0
