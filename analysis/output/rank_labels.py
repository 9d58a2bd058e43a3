"""What the figures of rank and of its failure share."""

from collections.abc import Iterable

from ...simulate.designs.design import Design
from ...simulate.designs.registry import OWN_KEYS

RANK_COLOURS = "field", "design", "n", "k", "p", "N", *OWN_KEYS, "seed"


def euler_label(designs: Iterable[Design]) -> str:
    is_proved = all(design.has_uniform_rows for design in designs)
    return "Euler bound" if is_proved else "Euler bound (proved for uniform rows only)"
