"""Regret against the round."""

import math
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from prism_jax.core import checks
from prism_jax.plot import style
from prism_jax.studies import samples, statistics
from prism_jax.studies.samples import Floats

_BANDS = {
    "ci": "mean and {level:g}% confidence interval",
    "sd": "mean ± one standard deviation",
    "quantiles": "mean and central {level:g}%",
}


def regret(
    data: xr.Dataset,
    *,
    band: str | None = "ci",
    level: float = 0.95,
    logx: bool = False,
    logy: bool = False,
    title: str | bool = True,
    caption: str | bool = True,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean regret of each learner, and of each cell of a sweep.

    `band` is "ci" (a `level` confidence interval for the mean), "sd" (one standard deviation),
    "quantiles" (the central `level` of the runs) or None. With several instances, all three
    describe the instances' means. `title` and `caption` take your own text, or False for none.
    """
    data, level = samples.checked(data), statistics.checked_level(level)
    if band is not None:
        checks.option("band", band, _BANDS)
    if "t" not in data.dims:
        raise ValueError("data must keep its t dimension to be drawn as a curve")
    dims = samples.cell_dims(data)
    varied = [name for name in samples.cell_labels(data) if len(set(data[name].values)) > 1]
    varied = varied or ["learner"]
    style.require_few_lines(math.prod(data.sizes[dim] for dim in dims), varied)
    ax = style.new_axes() if ax is None else ax
    parts = [data.isel(dict(zip(dims, i))) for i in np.ndindex(*(data.sizes[d] for d in dims))]
    lines = [{name: part[name].item() for name in varied} for part in parts]
    for part, look in zip(parts, style.line_styles(ax, lines, marked=data.t.size == 1)):
        draws = samples.independent(samples.by_run(part, "regret"))
        is_reached = np.isfinite(draws).any(0)  # A sweep's horizons share one t.
        t, draws, ends = data.t.values[is_reached], draws[:, is_reached], None
        if band is not None and len(draws) > 1:
            low, high = edges(draws, band, level)
            ends = low.clip(0) if draws.min() >= 0 else low, high  # Differences can be negative.
        draw(ax, t, draws.sum(0) / max(len(draws), 1), ends, look)

    ax.set(xlabel="Round", ylabel="Cumulative regret")
    ax.set(xscale="log" if logx else "linear", yscale="log" if logy else "linear")
    ax.margins(x=0.01)
    if not logx:
        ticks = MaxNLocator("auto", steps=[1, 2, 5], integer=True, min_n_ticks=1)
        ax.xaxis.set(major_locator=ticks, major_formatter=EngFormatter(sep=""))
    if not logy:
        style.start_at_zero(ax)
    style.finish(
        ax,
        title=style.chosen(title, style.title(data)),
        caption=style.chosen(caption, explained(data, band, level)),
        legend=legend,
    )
    return ax


def draw(
    ax: Axes, t: Floats, mean: Floats, band: tuple[Floats, Floats] | None, look: dict[str, Any]
) -> None:
    """One curve, shaded between its band's edges."""
    look = {"marker": "o" if len(t) == 1 else None, **look}
    ax.plot(t, mean, **look)
    if band is not None:
        ax.fill_between(t, *band, color=look["color"], alpha=0.2, linewidth=0)


def explained(data: xr.Dataset, band: str | None, level: float) -> str:
    """The usual caption: how many runs there are, and what is drawn of them."""
    is_single = data.sizes.get("run", 1) == data.sizes.get("instance", 1) == 1
    drawn = "mean" if band is None or is_single else _BANDS[band].format(level=100 * level)
    return f"{samples.sample_counts(data)}; {drawn}"


def edges(draws: Floats, band: str, level: float) -> tuple[Floats, Floats]:
    """The lower and upper edge of a band around the mean over the first axis."""
    if band == "ci":
        return statistics.confidence_interval(draws, level)
    if band == "sd":
        mean, deviation = draws.mean(0), draws.std(0, ddof=1)
        return mean - deviation, mean + deviation
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return low, high
