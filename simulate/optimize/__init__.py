"""Optimising from samples: objectives, optimizers, and the experiments that set one against the other."""
