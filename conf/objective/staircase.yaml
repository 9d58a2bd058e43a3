# Eight fixed weights, a step apart.
kind: additive
weights: [1, 2, 3, 4, 5, 6, 7, 8]
