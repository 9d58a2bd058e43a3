# @package _global_
defaults:
  - /keys/sweep
  - _self_

about:
  answers: How close to the optimum does each optimizer get from N samples?
  example: study=optimize objective=pareto,les_miserables k=5 N=n//2,n,2*n
  unset:
    k: min(5, ceil(n/3))

objective: uniform
format: null
optimizer: average_weight,inversion,best_sample,random
baseline: null
budget: k
noise: 0
N: ceil(n/2),n,2*n,4*n,8*n,16*n
trials: 200
