"""Draws tables as figures, all in one style."""
