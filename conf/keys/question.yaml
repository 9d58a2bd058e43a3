# @package _global_
# The keys of every study that measures what a user types. A measurement takes those that it depends on.
about:
  variables: true  # any other key is a variable of the user's own
  unset:
    p: 1/2, unless an objective is used
    k: min(5, ceil(n/3)), if an objective is used
    entries: binary

quantity: null
design: bernoulli
n: 32
p: null
k: null
N: null
entries: null
field: R,F2
max_rows: null
objective: uniform
format: null
optimizer: inversion
budget: k
noise: 0
element: 1
test_size: 1000
test_share: 0.95
solver: projected
device: cpu
seed: 0
trials: null
trial: null
shard: null
