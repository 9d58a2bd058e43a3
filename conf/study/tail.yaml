# @package _global_
defaults:
  - /keys/sweep
  - _self_

about:
  answers: How likely is deficient rank, when it is far too rare to turn up in plain trials?
  example: study=tail n=32 N=64,128,320 field=F2
  unset:
    p: 1/2
    entries: binary
    N: 16 values, from n to where failure is about 1e-100

entries: null
field: R,F2
N: null
trials: 1e7
precision: 0.02
