"""The adjacency matrix of a simple k-regular graph, approximately uniform."""

from dataclasses import dataclass

from ..errors import EmptyDesignError
from .regular_digraph import RegularDigraph


@dataclass(frozen=True)
class RegularGraph(RegularDigraph):
    name = "regular_graph"
    label = "regular graph"
    is_symmetric = True

    def __post_init__(self) -> None:
        n, k = self.n, self.k
        if k == n or n * k % 2:
            raise EmptyDesignError(f"no simple graph on {n} vertices is {k}-regular: k must be below n, and n·k even")
