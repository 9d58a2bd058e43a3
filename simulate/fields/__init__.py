"""The fields over which rank is taken, and their exact kernels. docs/rank-method.md says why they are exact."""
