# @package _global_
defaults:
  - /keys/question
  - _self_

about:
  answers: How likely is deficient rank, or any other event, when it is far too rare to turn up in plain trials?
  example: study=tail n=32 N=64,128,320 field=F2
  unset:
    N: 16 values, from n to where failure is about 1e-100. For any other event, n

of: P(not full_rank)
confidence: 0.95
fit: null
trials: 1e7  # for any other event, 192 climbs
precision: 0.02  # for any other event, 0.2
