"""Hydra's YAML files, and the schema that validates them."""

from pathlib import Path

FOLDER = Path(__file__).parent
