# @package _global_
defaults:
  - /keys/sweep
  - _self_

about:
  answers: How large is the least singular value, and how close is AᵀA/N to its mean?
  example: study=spectrum n=16,64 p=0.1,0.5 N=n,2*n,4*n,8*n
  unset:
    p: 1/2
    entries: binary

entries: null
N: n,2*n,4*n,8*n,16*n
trials: 1000
