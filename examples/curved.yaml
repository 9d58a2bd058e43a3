# Balkanski, Rubinstein and Singer's hard instance of curvature c. A good element is worth 1. So is a bad one, until a set
# has `cap` of them, which samples rarely do. Each further one is worth 1 - c.
kind: groups
sizes: {good: k, bad: 10*k, rest: n - 11*k}
value: good + min(bad, cap) + (1-c)*max(bad - cap, 0)
