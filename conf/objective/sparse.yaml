# Each weight is uniform on [0, 1] with chance `share`, and else 0.
kind: additive
law: sparse
share: 1/10
