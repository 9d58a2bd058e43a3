"""Exact rank over F2 and over R. docs/rank-method.md says how, and why it is exact."""
