# @package _global_
defaults:
  - /keys/question
  - _self_

about:
  answers: At which value of a key does this inequality start, or cease, to hold?
  example: study=threshold check='P(optimal) >= 0.9' design=fixed_size n=16,32,64,128 k=4 fit='C*n**a'
  unset:
    trials: at most 1e6 at each value, or fewer if trials are slow

check: null
vary: N
between: null
N: n
confidence: 0.95
precision: 0.05
fit: null
