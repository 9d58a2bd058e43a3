# Weights of mean 1, drawn anew in each trial.
kind: additive
law: exponential
