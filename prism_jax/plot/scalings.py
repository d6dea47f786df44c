"""Final regret on log-log axes, beside the slopes of the paper's rates."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from prism_jax.core import checks
from prism_jax.plot import style
from prism_jax.plot.finals import final
from prism_jax.studies import samples
from prism_jax.studies.samples import Floats
from prism_jax.studies.scaling_laws.points import (
    SIZES,
    TERMS,
    Points,
    apart,
    bracketed,
    checked_names,
    known_terms,
    mean_of_runs,
    points_of,
    term,
    usable,
)
from prism_jax.studies.statistics import checked_level

Powers = dict[str, float]
RATES: dict[str, dict[str, Powers]] = {
    "gap-dependent": {
        "Theorem 3": {"n": 1, "k": 3, "1/gap": 1, "ln T": 1},
        "Theorem 4": {"n": 1, "k": 0, "1/gap": 1, "ln T": 1},
    },
    "gap-free": {"Theorem 3": {"n": 0.5, "k": 2, "T ln T": 0.5}},
}
_TERMS_OF = {"n": ["n"], "k": ["k"], "gap": ["1/gap"], "horizon": ["ln T", "T", "T ln T"]}


def scaling(
    data: xr.Dataset,
    x: str,
    *,
    per: str | Iterable[str] | None = None,
    rates: str = "gap-dependent",
    level: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Draw mean final regret against `x`, which is "n", "k", "gap" or "horizon".

    The grey lines have the slopes of the paper's "gap-dependent" or "gap-free" `rates`. Their
    height means nothing: they are not bounds.

    Args:
        per: Terms of `studies.scaling` to divide regret by. The gap-dependent slopes hold the gap
            fixed, so by default it is "1/gap" if the gap moves with `x`.
    """
    level, data = checked_level(level), samples.checked(data)
    x, rates = checks.option("x", x, SIZES), checks.option("rates", rates, RATES)
    if per is None:
        per = ["1/gap"] * (rates == "gap-dependent" and x != "gap" and _gap_moves_with(data, x))
    per = checked_names("per", per, known_terms(data))
    with np.errstate(divide="ignore", invalid="ignore"):
        divisor = math.prod(term(data, name) for name in per)
        scaled = data.final_regret / divisor
    # Logarithmic axes have no place for a regret of 0, so the caption counts those as empty.
    is_shown = np.isfinite(scaled) & (scaled.max("run") > 0 if "run" in data.dims else scaled > 0)
    data = data.assign(final_regret=scaled.where(is_shown), completed=is_shown)
    points, _ = usable(points_of(data, _TERMS_OF[x][:1]))
    xs, ys = points.sizes[..., list(SIZES).index(x)], mean_of_runs(points.regret)
    if len(np.unique(xs[np.isfinite(ys)])) < 2:
        raise ValueError(f"x must vary between cells that have regret, but {x} does not")

    if x in points.labels and points.labels[x].dtype.kind in "iuf":
        if x != "gap" and _gap_is_tied(data, points):
            data = data.drop_vars("gap")
        ax = final(data, x, level=level, logx=True, logy=True, ax=ax)
        caption = f"mean and {100 * level:g}% confidence interval"
        xs, ys = points.labels[x].to_numpy(float), mean_of_runs(ys)
    else:
        ax, caption = _scatter(points, x, xs, ys, ax), "a mean for each environment"
    _draw_slopes(ax, x, xs[np.isfinite(ys)], ys[np.isfinite(ys)], _slopes(x, RATES[rates], per))
    ax.set_ylabel(_quotient(per), **style.AS_WRITTEN)
    caption = f"{samples.sample_counts(data)}; {caption}"
    style.finish(ax, title=style.title(data, with_horizon=True), caption=caption)
    if legend := ax.get_legend():
        legend.set_loc("upper left")  # `_draw_slopes` leaves room there.
    return ax


def _gap_moves_with(data: xr.Dataset, x: str) -> bool:
    points, _ = usable(points_of(data, ["1/gap"]))
    sizes = pd.DataFrame(points.sizes.reshape(-1, len(SIZES)), columns=list(SIZES))
    if x in points.labels:
        sizes[x] = points.labels[x].to_numpy().repeat(points.sizes.shape[1])
    return sizes.gap.astype(np.float32).groupby(sizes[x]).agg(frozenset).nunique() > 1


def _gap_is_tied(data: xr.Dataset, points: Points) -> bool:
    """Whether a list of cells sets the gap from its other names, so that it starts no new line."""
    is_listed = "gap" in points.labels and "gap" not in data.dims
    return is_listed and not points.labels.drop(columns="gap").duplicated().any()


def _scatter(points: Points, x: str, xs: Floats, ys: Floats, ax: Axes | None) -> Axes:
    """For an x that was not swept by that name, such as each instance's own gap."""
    labels = points.labels.reset_index(drop=True)
    names = [name for name in labels if name in SIZES or name in apart(points, [])]
    names = [name for name in names if labels[name].nunique() > 1] or ["learner"]
    groups = labels.groupby(names, sort=False)
    style.require_few_lines(len(groups), names)
    ax = style.new_axes() if ax is None else ax
    for values, rows in groups:
        look = style.line_style(len(ax.get_lines()))
        look.update(linestyle="none", markersize=3.5)
        label, marker = style.describe(dict(zip(names, values))), "os^"[len(ax.get_lines()) % 3]
        ax.plot(xs[rows.index].ravel(), ys[rows.index].ravel(), label=label, marker=marker, **look)
    ax.set(xscale="log", yscale="log", xlabel=x)
    return ax


def _slopes(x: str, rates: dict[str, Powers], per: list[str]) -> dict[str, Powers]:
    """By legend entry, the part of each rate that depends on x. Equal ones are merged."""
    sources, divided = defaultdict(list), ["n" if name == "n - k" else name for name in per]
    for source, powers in rates.items():
        own = ((name, powers.get(name, 0) - divided.count(name)) for name in _TERMS_OF[x])
        sources[tuple((name, power) for name, power in own if power)].append(source)
    return {
        f"slope of {_formula(dict(powers))} ({', '.join(names)})": dict(powers)
        for powers, names in sources.items()
    }


def _draw_slopes(ax: Axes, x: str, xs: Floats, ys: Floats, slopes: dict[str, Powers]) -> None:
    """One slope goes through the middle of the points, and two fan out from the leftmost."""
    low, high = min(ax.get_ylim()[0], ys.min() / 1.5), max(ax.get_ylim()[1], ys.max() * 1.5)
    along, anchor = np.geomspace(xs.min(), xs.max(), 200), (xs == xs.min()) | (len(slopes) == 1)
    for (label, powers), dashes in zip(slopes.items(), [(6, 3), (1, 2)]):
        height = np.log(ys[anchor] / _rate(powers, x, xs[anchor])).mean()
        line = np.exp(height) * _rate(powers, x, along)
        shown = line <= high
        ax.plot(along[shown], line[shown], label=label, color="0.5", lw=1.1, dashes=dashes)
    for_legend = min(0.06 + 0.07 * len(ax.get_lines()), 0.5)
    ax.set_ylim(low, low * (high / low) ** (1 / (1 - for_legend)))


def _rate(powers: Powers, x: str, values: Floats) -> Floats:
    factors = (TERMS[name]({x: values}) ** power for name, power in powers.items())
    return math.prod(factors, start=np.ones_like(values))


def _formula(powers: Powers) -> str:
    parts = (name if p == 1 else f"{bracketed(name)}^{p:g}" for name, p in powers.items())
    return " ".join(parts) or "a constant"


def _quotient(per: list[str]) -> str:
    below = [f"({name})" if name == "n - k" else name for name in per if name != "1/gap"]
    divisor = f"({' '.join(below)})" if len(below) > 1 else "".join(below)
    return "Final regret" + " · gap" * per.count("1/gap") + f" / {divisor}" * bool(below)
