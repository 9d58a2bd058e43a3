"""What a trial can be asked: the registry of quantities, and the small experiments that give them."""
