"""Tables that know their columns, and their forms for the terminal, CSV and LaTeX."""
