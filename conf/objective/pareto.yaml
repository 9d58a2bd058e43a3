# Heavy tails: P(w > x) = x^(-shape) for x ≥ 1.
kind: additive
law: pareto
shape: 3/2
