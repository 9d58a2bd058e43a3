"""The picture of one matrix beside its RNNSVD."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ....simulate.kernels import Array
from ....simulate.rnnsvd.fit import Factors
from . import style
from .plot import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def factors_plot(A: Array, factors: Factors, title: str = "") -> Plot:
    """Describe the figure `factors`. The title may hold mathematics: pass a user's text through `style.plain`."""
    caption = (
        "A matrix A and its fit U·diag(S)·Vh. U is non-negative with fixed row and column sums, S is descending, and "
        "Vh has orthonormal rows. A fit need not be unique, so single entries may mean little."
    )
    return Plot("factors", caption, partial(_draw, A, factors, title))


def _draw(A: Array, factors: Factors, title: str, figure: "Figure") -> None:
    from matplotlib.ticker import MaxNLocator

    rows = 1 if figure.get_figwidth() > 5 else 2
    figure.set_figheight(0.7 * rows + figure.get_figwidth() * rows**2 / 4)
    of_A, of_U, of_S, of_Vh = grid = figure.subplots(rows, 4 // rows).ravel()
    _image(figure, of_A, A, "$A$", "Greys")
    _image(figure, of_U, factors.U, "$U$", "Greys")
    _image(figure, of_Vh, factors.Vh, r"$V_{\mathrm{h}}$", "RdBu_r")
    of_S.bar(np.arange(1, len(factors.S) + 1), factors.S, width=0.8, color=style.PALETTE[0], linewidth=0)
    of_S.set(title="$S$", xlabel="component", ylim=(0, None))
    of_S.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    of_S.grid(False, axis="x")
    for axes in grid:
        axes.set_box_aspect(1)
    mantissa, exponent = f"{factors.error:.0e}".split("e")
    error = rf"{mantissa} \times 10^{{{int(exponent)}}}" if 0 < factors.error < 1e-3 else f"{factors.error:.2g}"
    figure.suptitle(", ".join(filter(None, [title, f"relative error ${error}$"])))


def _image(figure: "Figure", axes: "Axes", matrix: Array, name: str, colours: str) -> None:
    """Draw a matrix with zero as white, and in two colours if it may have negative entries."""
    from matplotlib.ticker import MaxNLocator

    top, signed = abs(matrix).max() or 1, colours != "Greys" or matrix.min() < 0
    image = axes.imshow(matrix, "RdBu_r" if signed else colours, vmin=-top if signed else 0, vmax=top, aspect="auto")
    axes.set(title=rf"{name}, ${matrix.shape[0]} \times {matrix.shape[1]}$", xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    ticks = [tick for tick in MaxNLocator(3).tick_values(*image.get_clim()) if abs(tick) <= top]
    figure.colorbar(image, cax=axes.inset_axes((0, -0.11, 1, 0.06)), orientation="horizontal", ticks=ticks)
