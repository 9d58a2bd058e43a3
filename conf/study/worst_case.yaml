# @package _global_
about:
  answers: How badly can ranking by average weight do, with infinitely many samples, on any monotone submodular f?
  example: study=worst_case design=fixed_size n=20,30,40 k=4 curvature=0.25,0.5,1
  variables: true
  unset:
    k: min(5, ceil(n/3))

design: bernoulli
n: 32
p: null
k: null
budget: k
curvature: 1
margin: 0
