# @package _global_
# The keys of every study that sweeps over designs. p and k stay null, so that a default never overrules a given one.
about:
  variables: true  # any other key is a variable of the user's own

design: bernoulli
n: 32
p: null
k: null
seed: 0
confidence: 0.95
trial: null
shard: null
