"""The figure of study=solve: each element's estimated gain with its interval, the largest on top."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...output.figures import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ELEMENTS = 40  # drawn: the chosen ones first, and then those of the largest gain or harm


def draw_gains(table: pd.DataFrame, value: str, figure: "Figure") -> None:
    by_optimizer = {name: rows.set_index("element") for name, rows in table.groupby("optimizer", sort=False)}
    elements = table.groupby("element", sort=False).agg({"estimate": "first", "chosen": "any", "identified": "all"})
    drawn = elements.assign(size=elements.estimate.abs()).sort_values(["chosen", "size"], ascending=False)[:ELEMENTS]
    drawn = drawn.sort_values("estimate", ascending=False, kind="stable")
    places = np.arange(len(drawn))

    (axes,) = style.panels(figure, [f"{ELEMENTS} of {len(elements):,} elements" if len(elements) > ELEMENTS else ""])
    figure.set_figheight(0.8 + len(drawn) * (0.13 + 0.05 * len(by_optimizer)))
    axes.axvline(0, color=style.grey(0.4), linewidth=0.7)
    styles = style.styles([(("optimizer", name),) for name in by_optimizer])
    for order, (optimizer, rows) in enumerate(by_optimizer.items()):
        rows, marks = rows.loc[drawn.index], styles[(("optimizer", optimizer),)]
        heights = places + 0.7 * ((order + 0.5) / len(by_optimizer) - 0.5)
        axes.hlines(heights, rows.ci_low, rows.ci_high, color=marks["color"])
        for chosen, face in (True, marks["color"]), (False, style.grey(1)):
            if (some := (rows.chosen == chosen) & rows.estimate.notna()).any():
                label = f"{style.describe({'optimizer': optimizer})}: {'chosen' if chosen else 'left out'}"
                axes.plot(rows.estimate[some], heights[some], linestyle="", mfc=face, label=label, **marks)
    for place in places[~drawn.identified]:
        axes.text(
            0.02, place, "not identified", transform=axes.get_yaxis_transform(), va="center", color=style.grey(0.4)
        )
    axes.set_yticks(places, map(_short, drawn.index), parse_math=False)
    axes.set_ylim(len(drawn) - 0.5, -0.5)
    style.label(figure, [axes], "", "")
    axes.set_xlabel(f"gain in {_short(value)} from including the element", parse_math=False)


def _short(name: str) -> str:
    return name if len(name) <= 28 else f"{name[:17]}…{name[-10:]}"
