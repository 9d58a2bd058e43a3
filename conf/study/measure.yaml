# @package _global_
defaults:
  - /keys/question
  - _self_

about:
  answers: What is this probability, mean, variance or quantile? What is this quantity's distribution?
  example: study=measure of='P(corank == 1),E(corank)' n=32 field=F2,F3
  unset:
    trials: 10000, or fewer if trials are slow

of: null
N: n
confidence: 0.95
precision: null
fit: null
