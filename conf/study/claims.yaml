# @package _global_
about:
  answers: Does this inequality hold? With no check or file, it goes through the draft's ledger.
  example: study=claims check='P(full_rank) >= 1 - 2**(n-N)' n=8 N='range(8,20)' field=F2
  variables: true  # any other key is a variable of the user's own
  unset:
    p: 1/2, unless the claim is about an objective
    k: min(5, ceil(n/3)), if it is about one
    trials: until settled, up to 1e6

check: null
within: null
smallest: null
file: null
claim: null
strict: false

design: bernoulli
n: 32
p: null
k: null
N: null
field: R,F2
max_rows: null
objective: uniform
format: null
optimizer: inversion
budget: k
noise: 0
element: 1
solver: projected
device: cpu
seed: 0
trials: null
trial: null
shard: null
