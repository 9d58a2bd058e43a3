"""Runs experiments and keeps their trials: the runner, its blocks and back ends, and the store."""
