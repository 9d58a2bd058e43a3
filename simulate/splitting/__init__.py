"""Estimates the probability of any rare event that compares a quantity with a level, by multilevel splitting."""
