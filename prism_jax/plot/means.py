"""An environment's mean rewards: in a few sets, or in every pair."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from prism_jax import theory
from prism_jax.core import Environment, subsets
from prism_jax.plot import style
from prism_jax.theory import models
from prism_jax.theory.models import Floats

_MAX_LABELLED = 16  # Arms. With more, numbers no longer fit in the cells.


def set_means(env: Environment, sets: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw a group of bars for each of `sets`: its arms' mean rewards, beside their total."""
    arms = subsets.checked("sets", sets, models.single(env).n, env.k).reshape(-1, env.k)
    if not len(arms):
        raise ValueError(f"sets must hold at least one set, but has shape {np.shape(sets)}")
    means, best = env.q(arms), theory.check(env).best_set
    ax = style.new_axes() if ax is None else ax
    rows = np.arange(len(arms))[:, None] * (env.k + 1.5) + np.arange(env.k)
    colours = [style.line_style(int(arm not in best))["color"] for arm in arms.flat]
    bars = ax.barh(rows.ravel(), means.ravel(), color=colours)
    ax.bar_label(bars, fmt="{:.3g}", padding=3, fontsize="small")
    for number, (row, total) in enumerate(zip(rows[:, 0], means.sum(1)), 1):
        heading = f" Set {number}: total {total:.3g}"
        ax.text(0, row - 0.55, heading, va="bottom", fontsize="small", fontweight="bold")
    names = [env.labels[arm] for arm in arms.flat]
    ax.set_yticks(rows.ravel(), names, fontsize="small", **style.AS_WRITTEN)
    ax.margins(x=0.1)
    ax.set(xlabel="Mean reward", ylim=(rows.max() + 1, -1.8))
    style.finish(ax, title=env.name, caption="Blue arms are in the best set; orange ones are not")
    ax.grid(visible=False, axis="y")
    return ax


def pair_margins(env: Environment) -> Floats:
    """``[i, j]``: how much more arm i earns than arm j when the two are shown; NaN if i is j."""
    if models.single(env).k != 2:
        raise ValueError(f"env must show pairs, k = 2, not k = {env.k}")
    pairs = subsets.every(env.n, 2)
    margins, (first, second) = np.full((env.n, env.n), np.nan), pairs.T
    lead = env.q(pairs) @ [1, -1]
    lead[abs(lead) <= models.TOLERANCE * env.value] = 0
    margins[first, second], margins[second, first] = lead, 0 - lead  # Never -0.
    return margins


def preferences(env: Environment, *, ax: Axes | None = None) -> Axes:
    """For k = 2, draw each arm's margin over each other as a heat map, with a cycle outlined."""
    margins = pair_margins(env)
    ax = style.new_axes() if ax is None else ax
    largest = np.nanmax(margins) or 1
    image = ax.imshow(margins, cmap="RdBu", vmin=-1.2 * largest, vmax=1.2 * largest, aspect="auto")
    if env.n > _MAX_LABELLED:
        ax.figure.colorbar(image, ax=ax)
    else:
        turn = 90 * (max(map(len, env.labels)) > 4)
        ax.set_xticks(range(env.n), env.labels, rotation=turn, **style.AS_WRITTEN)
        ax.set_yticks(range(env.n), env.labels, **style.AS_WRITTEN)
        for (i, j), margin in np.ndenumerate(margins):
            colour = "white" if abs(margin) > 0.75 * largest else "black"
            text = "" if i == j else f"{margin:.2g}"
            ax.text(j, i, text, ha="center", va="center", fontsize="x-small", color=colour)
    caption = "Row's mean less column's"
    for cycle in theory.cycles(env, limit=1):
        for i, j in zip(cycle.arms, np.roll(cycle.arms, -1)):
            ax.add_patch(Rectangle((j - 0.5, i - 0.5), 1, 1, fill=False, linewidth=2.5, zorder=3))
        loop = models.in_a_row(env, (*cycle.arms, cycle.arms[0]), " > ")
        caption += f"; outlined: the cycle {loop}"
    style.finish(ax, title=env.name, caption="")
    ax.texts[-1].set(text=caption, **style.AS_WRITTEN)
    ax.grid(visible=False)
    return ax
