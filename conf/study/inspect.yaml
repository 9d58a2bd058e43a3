# @package _global_
about:
  answers: What are the ranks, kernel and RNNSVD of this one matrix, a file or a trial?
  example: study=inspect design=fixed_size n=16 k=3 trial=17
  variables: true
  unset:
    p: 1/2
    entries: binary

file: null
format: null
ignore: null
design: bernoulli
n: 32
N: n
p: null
k: null
entries: null
field: R,F2
seed: 0
trial: 0
