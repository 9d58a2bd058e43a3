"""The tools of closed forms: ball arithmetic, probabilities near 0 and 1, and Möbius inversion."""
