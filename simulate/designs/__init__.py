"""The laws of the matrix: a file for each design, with its parameters, its sampler and its closed forms."""
