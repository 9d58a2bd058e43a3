"""Reads a user's networks, matrices and observations. docs/files.md describes the formats."""
