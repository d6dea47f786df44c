"""What each item of one set earns there and in the others: PRISM at a glance."""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from prism_jax.plot import style

MOST_ROWS = 15
_MOST_DOTS = 300  # For each item; evenly spaced quantiles, so that both ends stay.


def picks(
    sets: Any, q: Any, best: int, labels: Sequence[str], title: str, *, ax: Axes | None = None
) -> Axes:
    """A row for each item of ``sets[best]``, with a dot for every set that holds it.

    ``q[:, set, slot]`` holds either the means alone, or lower bounds, means and upper bounds.
    Of a large set, only the `MOST_ROWS` items that lose most elsewhere are drawn.
    """
    ax = style.new_axes() if ax is None else ax
    (low, mean, high), is_exact = q[[0, len(q) // 2, -1]], len(q) == 1
    least = np.full(len(labels), np.inf)
    np.minimum.at(least, sets.ravel(), high.ravel())
    slots = np.sort(np.argsort(least[sets[best]] - low[best], kind="stable")[:MOST_ROWS])
    items, (own_low, own, own_high) = sets[best, slots], (x[best, slots] for x in (low, mean, high))
    rows, dots = np.arange(len(slots)), dict[bool, list[Any]]({False: [], True: []})
    for row, item in enumerate(items):
        elsewhere = sets == item
        elsewhere[best] = False
        for is_less, points in dots.items():
            x = np.sort(mean[elsewhere & ((high < own_low[row] - 1e-13) == is_less)])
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
    ax.hlines(rows, own_low, own_high, color=colour, zorder=3)
    which = "best" if is_exact else "leading"
    ax.plot(own, rows, "D", color=colour, markersize=7, zorder=4, label=f"in the {which} set")
    ax.set_yticks(rows, [_short(labels[item]) for item in items], **style.AS_WRITTEN)
    # The empty rows at the foot are for the legend.
    foot = min(0.4 * len(rows), 2.2)
    ax.set(xlabel="Chance of being picked", ylim=(len(rows) - 0.5 + foot, -0.5))
    caption = "It holds if no item of the best set earns less elsewhere"
    if len(rows) < sets.shape[1]:
        caption = f"The {len(rows)} of the set's {sets.shape[1]:,} items that lose most elsewhere"
    style.finish(ax, title=title, caption=caption)
    ax.get_legend().set_loc("lower left")  # type: ignore[union-attr]
    return ax


def _short(name: str) -> str:
    """At most two lines. The end stays, because similar names often differ only there."""
    lines = wrap(name, 20)
    return "\n".join(lines if len(lines) <= 2 else [lines[0], f"...{name[-17:]}"])
