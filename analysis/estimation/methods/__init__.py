"""The ways to estimate a mean, one in each file, and the choice among them."""
