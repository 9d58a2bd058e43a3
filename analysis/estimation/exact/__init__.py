"""The values and distributions that are known without trials."""
