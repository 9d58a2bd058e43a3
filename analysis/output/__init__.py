"""A run's folder: tables, figures, their style, and the report."""
