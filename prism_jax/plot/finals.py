"""Final regret against one dimension of a sweep."""

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from prism_jax.core import checks
from prism_jax.plot import curves, style
from prism_jax.studies.statistics import checked_level, summary


def final(
    data: xr.Dataset,
    x: str,
    *,
    level: float = 0.95,
    logx: bool = False,
    logy: bool = False,
    title: str | bool = True,
    caption: str | bool = True,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw mean final regret and its `level` confidence interval against the swept name `x`.

    Each combination of the other dimensions gets a line. Empty cells leave a break in theirs.
    `title` and `caption` take your own text, or False for none.
    """
    level = checked_level(level)
    by_instance = x == "instance" and "instance" in getattr(data, "dims", ())
    estimates = summary(data.rename(instance="the instance") if by_instance else data, level)
    labels = estimates.index.to_frame(index=False).rename(columns={"the instance": "instance"})
    checks.option("x", x, dict.fromkeys([*labels, *{"instance"} & set(data.dims)]))
    others = [name for name in labels if name != x]
    # In a list of cells, a name may follow from x and the rest.
    for name in sorted(others, key=lambda name: -labels[name].nunique()):
        rest = [other for other in others if other != name]
        if labels.groupby([x, *rest])[name].nunique().max() == 1:
            others = rest
    others = others or ["learner"] * (x != "learner" and labels.learner.nunique() == 1)
    lines = list(labels.groupby(others, sort=False)) if others else [((), labels)]
    style.require_few_lines(len(lines), others)
    is_number = labels[x].dtype.kind in "iuf"
    if logx and not (is_number and labels[x].min() > 0):
        raise ValueError(f"logx needs positive numbers, but {x} has {labels[x].min()!r}")

    ax = style.new_axes() if ax is None else ax
    ticks = pd.Index(labels[x].unique())
    looks = style.line_styles(ax, [dict(zip(others, values)) for values, _ in lines], marked=True)
    for i, ((_, line), look) in enumerate(zip(lines, looks)):
        if is_number:
            line = line.sort_values(x)
            place = line[x]
        else:
            place = ticks.get_indexer(line[x]) + 0.5 * (i - (len(lines) - 1) / 2) / len(lines)
            look["linestyle"] = "none"
        rows = estimates.iloc[line.index]
        ax.plot(place, rows.final_regret, **look)
        low = rows.low.clip(lower=0) if rows.final_regret.min() >= 0 else rows.low
        ax.vlines(place, low, rows.high, color=look["color"], linewidth=1)

    ax.set(xscale="log" if logx else "linear", yscale="log" if logy else "linear")
    ax.set_xlabel(x, **style.AS_WRITTEN)
    ax.set_ylabel("Final regret")
    if not is_number:
        ax.set_xticks(range(len(ticks)), map(str, ticks), **style.AS_WRITTEN)
        inches = ax.bbox.width / ax.figure.dpi
        if len(ticks) * max(len(str(tick)) for tick in ticks) > 12 * inches:
            ax.tick_params("x", labelrotation=90)
        ax.set_xlim(-0.5, len(ticks) - 0.5)
    elif logx and len(ticks) <= 8 and ticks.max() < 1e4:
        ax.set_xticks(ticks, [f"{tick:.3g}" if tick % 1 else f"{tick:.0f}" for tick in ticks])
        ax.xaxis.set_minor_locator(NullLocator())
    elif not logx and labels[x].dtype.kind != "f":
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    if not logy:
        style.start_at_zero(ax)
    counted = data.isel(instance=0) if by_instance else data
    style.finish(
        ax,
        title=style.chosen(title, style.title(data, with_horizon=True)),
        caption=style.chosen(caption, curves.explained(counted, "ci", level)),
        legend=legend,
    )
    return ax
