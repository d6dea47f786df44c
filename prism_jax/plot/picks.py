"""What each item of one set earns there and in the others: PRISM at a glance."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from prism_jax.plot import style

_MOST_DOTS = 300  # For each item; evenly spaced quantiles, so that both ends stay.


def picks(
    sets: Any, q: Any, best: int, labels: Sequence[str], title: str, *, ax: Axes | None = None
) -> Axes:
    """A row for each item of ``sets[best]``, with a dot for every set that holds it.

    ``q[:, set, slot]`` holds either the means alone, or lower bounds, means and upper bounds.
    """
    ax = style.new_axes() if ax is None else ax
    (low, mean, high), is_exact = q[[0, len(q) // 2, -1]], len(q) == 1
    rows, dots = np.arange(sets.shape[1]), dict[bool, list[Any]]({False: [], True: []})
    for row, item in enumerate(sets[best]):
        elsewhere = sets == item
        elsewhere[best] = False
        for is_less, points in dots.items():
            x = np.sort(mean[elsewhere & ((high < low[best, row] - 1e-13) == is_less)])
            x = x[np.linspace(0, len(x) - 1, min(len(x), _MOST_DOTS)).astype(int)]
            points.extend(zip(x, row + 0.3 * ((np.arange(len(x)) * 0.618 + 0.5) % 1 - 0.5)))
    less = "in a set where it earns less" if is_exact else "in a set where it surely earns less"
    for is_less, label, look in (
        (False, "in another set", {"color": "0.65", "marker": "o"}),
        (True, less, {"color": style.line_style(1)["color"], "marker": "v"}),
    ):
        if dots[is_less]:
            ax.plot(*zip(*dots[is_less]), linestyle="", markersize=4, label=label, **look)
    colour = style.line_style(0)["color"]
    ax.hlines(rows, low[best], high[best], color=colour, zorder=3)
    label = f"in the {'best' if is_exact else 'leading'} set"
    ax.plot(mean[best], rows, "D", color=colour, markersize=7, zorder=4, label=label)
    names = [fill(labels[item], 18, max_lines=2, placeholder="...") for item in sets[best]]
    ax.set_yticks(rows, names, parse_math=False, usetex=False)
    # The empty rows at the foot are for the legend.
    ax.set(xlabel="Chance of being picked", ylim=(1.3 * len(rows) - 0.5, -0.5))
    style.finish(
        ax, title=title, caption="It holds if no item earns less than it does in the best set"
    )
    ax.get_legend().set_loc("lower left")  # type: ignore[union-attr]
    return ax
