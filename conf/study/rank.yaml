# @package _global_
defaults:
  - /keys/sweep
  - _self_

about:
  answers: How likely is full column rank after N rows? How many rows are needed? Why does it fail?
  example: study=rank design=bernoulli,fixed_size n=32,64 k=3 trials=1e5
  unset:  # what --help shows for a key that is null
    p: 1/2
    entries: binary
    N: from n to the most rows that a trial needs
    trials: 10000; 1e9 with precision
    max_rows: max(10000, 100*n), or more if N is larger

entries: null
field: R,F2
N: null
trials: null
precision: null
max_rows: null
causes: false
