"""Formulas: parsing, evaluating, and printing numbers."""
