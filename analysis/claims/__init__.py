"""From an inequality as it stands in a paper to a verdict."""
