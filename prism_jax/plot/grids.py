"""A panel for each value of a swept name, at the width of a paper's page."""

import math
import textwrap
import warnings
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from prism_jax.core import checks
from prism_jax.plot import curves, finals, style
from prism_jax.studies import samples, statistics

_MOST_PANELS = 36


def panels(
    data: xr.Dataset,
    by: str = "environment",
    x: str | None = None,
    *,
    band: str | None = "ci",
    level: float = 0.95,
    logx: bool = False,
    logy: bool = False,
    sharey: bool = False,
    columns: int | None = None,
    figsize: tuple[float, float] | None = None,
    caption: str | bool = True,
    legend: bool = True,
) -> style.Page:
    """Draw `regret`, or `final` against `x`, for each value of `by`, with one legend and caption.

    By default the figure is 7 inches wide, with up to four `columns`. Pyplot does not hold it.
    """
    data, level = samples.checked(data), statistics.checked_level(level)
    checks.option("by", by, samples.cell_labels(data))
    if x == by:
        raise ValueError(f"x and by must be different names, but both are {by!r}")
    if x is not None and band != "ci":
        raise ValueError(f"band={band!r} is for regret curves; drop it, or drop x={x!r}")
    values = list(dict.fromkeys(data[by].values.tolist()))
    if len(values) > _MOST_PANELS:
        raise ValueError(f"that would be {len(values):,} panels; select some of {by} first")
    even = math.ceil(len(values) / math.ceil(len(values) / 4))
    columns = even if columns is None else checks.integer("columns", columns, 1, _MOST_PANELS)
    rows = math.ceil(len(values) / columns)

    figure = style.Page(figsize=figsize or (7, 0.5 + 1.7 * rows))
    shared = style.settings(data, with_horizon=x is not None)
    look: dict[str, Any] = {"level": level, "logx": logx, "logy": logy}
    look |= {"caption": False, "legend": False}
    for i, value in enumerate(values):
        ax = figure.add_subplot(
            rows, columns, i + 1, sharey=figure.axes[0] if sharey and i else None
        )
        part = data.isel({data[by].dims[0]: np.flatnonzero(data[by] == value)})
        own = {name: v for name, v in style.settings(part).items() if name not in shared}
        title = style.describe({by: value} | own)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* runs of unfinished cells")  # Said once, above.
            if x is None:
                curves.regret(part, band=band, title=title, ax=ax, **look)
            else:
                finals.final(part, x, title=title, ax=ax, **look)
        _shrink(ax, is_left=i % columns == 0, is_lowest=i + columns >= len(values))

    names = figure.axes[0].get_xticklabels()
    if figsize is None and names and names[0].get_rotation():  # Upright names need room.
        longest = max(len(name.get_text()) for name in names)
        figure.set_figheight(figure.get_figheight() + 0.06 * longest * rows)
    if legend:
        _add_legends(figure, may_grow=figsize is None)
    counted = data.isel(instance=0, missing_dims="ignore") if x == "instance" else data
    usual = "; ".join(
        filter(None, [style.describe(shared), curves.explained(counted, band, level)])
    )
    if text := style.chosen(caption, textwrap.fill(usual, _characters(figure))):
        figure.supxlabel(text, fontsize="small", color="0.35", **style.AS_WRITTEN)
    return figure


def _characters(figure: style.Page) -> int:
    """About how many small ones fit across the figure."""
    return math.ceil(15 * figure.get_figwidth())


def _shrink(ax: Axes, is_left: bool, is_lowest: bool) -> None:
    ax.tick_params(which="both", labelsize="small")
    ax.xaxis.label.set(fontsize="small", visible=is_lowest)
    ax.yaxis.label.set(fontsize="small", visible=is_left)
    if isinstance(ticks := ax.xaxis.get_major_locator(), MaxNLocator):
        ticks.set_params(nbins=4)


def _add_legends(figure: style.Page, may_grow: bool) -> None:
    """One above all of the panels, unless their lines differ, as they can in a list of cells."""
    lines = [style.named_lines(ax) for ax in figure.axes]
    names = [[str(line.get_label()) for line in panel] for panel in lines]
    if any(panel != names[0] for panel in names):
        for ax, panel, labels in zip(figure.axes, lines, names):
            if labels != [ax.get_title("left")]:
                style.add_legend(ax, panel, fontsize="x-small", frameon=True)
        return
    if names[0] == [style.UNNAMED]:
        return
    fitting = _characters(figure) // (max(map(len, names[0])) + 9)  # With the sample of its line.
    rows = math.ceil(len(names[0]) / max(fitting, 1))
    columns = math.ceil(len(names[0]) / rows)
    style.add_legend(figure, lines[0], loc="outside upper center", ncols=columns, handlelength=3)
    if may_grow:
        figure.set_figheight(figure.get_figheight() + 0.18 * (rows - 1))
