# @package _global_
defaults:
  - /keys/sweep
  - _self_

about:
  answers: How well does the relaxed non-negative SVD fit these matrices?
  example: study=rnnsvd design=bernoulli,fixed_size n=16 p=1/8,1/4,3/8,1/2 trials=50
  unset:
    p: 1/2
    entries: binary

entries: null
N: n
solver: projected
device: cpu
trials: 100
