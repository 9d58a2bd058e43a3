"""The relaxed non-negative SVD. Only `module` and `lbfgs` import torch."""

SOLVERS = ("projected", "lbfgs")
