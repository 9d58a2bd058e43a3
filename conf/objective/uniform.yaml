# Weights uniform on [0, 1], drawn anew in each trial.
kind: additive
law: uniform
