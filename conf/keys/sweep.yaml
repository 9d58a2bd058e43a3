# @package _global_
# The keys of every study that sweeps over designs. p and k stay null, so that a default never overrules a given one.
design: bernoulli
n: 32
p: null
k: null
seed: 0
confidence: 0.95
trial: null
shard: null
