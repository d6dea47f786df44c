"""The indices of one run, and the floor rho(t) that they fall to together."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from prism_jax.core import checks
from prism_jax.plot import style


def indices(data: xr.Dataset, run: int = 0, *, ax: Axes | None = None) -> Axes:
    """Draw each arm's index and rho(t) in one `run`, recorded by `theory.diagnostics`.

    A dot marks t_l, after which an arm of the best set stays above rho.
    """
    data = _one_run(data, run)
    style.require_few_lines(data.sizes["arm"], ["arm"])
    ax = style.new_axes() if ax is None else ax
    t, caption = data.t.values, "One run"
    ax.plot(t, data.rho, color="0.75", linewidth=5, label="rho(t)")
    for arm, label in enumerate(np.atleast_1d(data.label)):
        index, look = data["index"].values[:, arm], style.line_style(arm)
        ax.plot(t, index, label=label, **look)
        if "t_l" in data and t[0] <= (last := data.t_l.values[-1, arm]) < t[-1]:
            ax.scatter(last, np.interp(last, t, data.rho), color=look["color"], zorder=3)
            caption = "One run; a dot marks where rho falls below that best arm's mean"
    ax.set(xlabel="Round", ylabel="Index", xscale="log", yscale="log")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "235" else "")
    ax.margins(x=0.01)
    style.finish(ax, title=data.attrs.get("environment", ""), caption=caption)
    return ax


def _one_run(data: xr.Dataset, run: int) -> xr.Dataset:
    """What is drawn, as ``[t, arm]`` with rising t, however the user selected or ordered it."""
    if not isinstance(data, xr.Dataset) or not {"index", "rho"} <= data.keys():
        raise TypeError("data must come from simulate with record=theory.diagnostics(...)")
    data = data[[name for name in ("index", "rho", "t_l") if name in data]]
    if extra := set(data.dims) - {"run", "t", "arm"}:
        raise ValueError(f"data has the extra dimension {extra.pop()!r}; pick one with .sel")
    if data.sizes.get("t", 0) < 2 or "label" not in data.coords or not data["index"].size:
        raise ValueError(
            "data must keep a run, a labelled arm and two or more rounds t, but has sizes "
            f"{dict(data.sizes)}; select more of it"
        )
    if "run" in data.dims:
        data = data.isel(run=checks.integer("run", run, 0, data.sizes["run"] - 1))
    if "arm" not in data.dims:
        data = data.expand_dims("arm").assign(rho=data.rho.variable)
    return data.sortby("t").transpose("t", "arm")
