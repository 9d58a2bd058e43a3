"""From what a user typed to the points of a grid: settings, grids and objective files."""
