"""Regret against the round."""

import math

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
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean regret of each learner, and of each cell of a sweep.

    `band` is "ci" (a `level` confidence interval for the mean), "sd" (one standard deviation),
    "quantiles" (the central `level` of the runs) or None. With several instances, all three
    describe the instances' means.
    """
    data, level = samples.checked(data), statistics.checked_level(level)
    if band is not None:
        checks.option("band", band, _BANDS)
    if "t" not in data.dims:
        raise ValueError("data must keep its t dimension to be drawn as a curve")
    dims = samples.cell_dims(data)
    varied = [name for name in samples.cell_labels(data) if data[name].size > 1] or ["learner"]
    style.require_few_lines(math.prod(data.sizes[dim] for dim in dims), varied)
    ax, described = style.new_axes() if ax is None else ax, "mean"
    for place in np.ndindex(*(data.sizes[dim] for dim in dims)):
        part = data.isel(dict(zip(dims, place)))
        name = style.describe({name: part[name].item() for name in varied})
        draws = samples.independent(samples.by_run(part, "regret"))
        is_reached = np.isfinite(draws).any(0)  # A sweep's horizons share one t.
        t, draws = data.t.values[is_reached], draws[:, is_reached]
        look = style.line_style(len(ax.get_lines()))
        ax.plot(
            t,
            draws.sum(0) / max(len(draws), 1),
            label=name,
            marker="o" if len(t) == 1 else None,
            **look,
        )
        if band is not None and len(draws) > 1:
            low, high = _edges(draws, band, level)
            low = low.clip(0) if draws.min() >= 0 else low  # Differences can be negative.
            ax.fill_between(t, low, high, color=look["color"], alpha=0.2, linewidth=0)
            described = _BANDS[band].format(level=100 * level)

    ax.set(xlabel="Round", ylabel="Cumulative regret")
    ax.set(xscale="log" if logx else "linear", yscale="log" if logy else "linear")
    ax.margins(x=0.01)
    if not logx:
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], integer=True, min_n_ticks=1))
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    if not logy:
        style.start_at_zero(ax)
    style.finish(ax, title=style.title(data), caption=f"{samples.sample_counts(data)}; {described}")
    return ax


def _edges(draws: Floats, band: str, level: float) -> tuple[Floats, Floats]:
    if band == "ci":
        return statistics.confidence_interval(draws, level)
    if band == "sd":
        mean, deviation = draws.mean(0), draws.std(0, ddof=1)
        return mean - deviation, mean + deviation
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return low, high
