# The square root of a sum of uniform weights.
kind: concave
law: uniform
power: 1/2
