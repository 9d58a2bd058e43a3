"""What a user types: measurements, arithmetic on them, and inequalities between them."""
