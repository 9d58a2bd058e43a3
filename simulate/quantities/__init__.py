"""The quantities."""
