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
    if not isinstance(data, xr.Dataset) or not {"index", "rho"} <= data.keys():
        raise TypeError("data must come from simulate with record=theory.diagnostics(...)")
    if extra := set(data["index"].dims) - {"run", "t", "arm"}:
        raise ValueError(f"data has the extra dimension {extra.pop()!r}; pick one with .sel")
    if "run" in data.dims:
        data = data.isel(run=checks.integer("run", run, 0, data.sizes["run"] - 1))
    style.require_few_lines(data.sizes["arm"], ["arm"])
    ax = style.new_axes() if ax is None else ax
    t, caption = data.t.values, "One run"
    ax.plot(t, data.rho, color="0.75", linewidth=5, label="rho(t)")
    for arm, label in enumerate(data.label.values):
        index, look = data["index"].values[:, arm], style.line_style(arm)
        ax.plot(t, index, label=label, **look)
        if "t_l" in data and 0 < (last := data.t_l.values[-1, arm]) < t[-1]:
            ax.scatter(last, np.interp(last, t, data.rho), color=look["color"], zorder=3)
            caption = "One run; a dot marks where rho falls below that best arm's mean"
    ax.set(xlabel="Round", ylabel="Index", xscale="log", yscale="log")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "235" else "")
    ax.margins(x=0.01)
    style.finish(ax, title=data.attrs.get("environment", ""), caption=caption)
    return ax
