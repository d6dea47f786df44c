"""Whether each cell's horizon is long enough for its regret to grow as ln T."""

from collections import defaultdict

import numpy as np
import pandas as pd

from prism_jax.studies.samples import Floats
from prism_jax.studies.scaling_bootstrap import Bootstrap
from prism_jax.studies.scaling_points import Points, units


def regimes(points: Points, bootstrap: Bootstrap, tolerance: float) -> pd.DataFrame:
    """Each cell's `regime`, and the `drift` behind it: how R / ln T changes as T grows tenfold.

    A cell is "log" if the drift's interval is within the tolerance, "short" if it is wholly
    outside, and otherwise "unclear". The drift runs to the same problem's next horizon. At the
    longest, the step from the one before can show only "log", since the drift may have died out
    since. The run's own last decade can show only "short", since a learner that knows T has
    flatter curves than R(T).
    """
    horizon, regret = points.sizes[:, 0, -1], units(points.regret)

    def drift(shorter: Floats, start: Floats, longer: Floats, end: Floats) -> Floats:
        is_paired = np.isfinite(shorter + longer)
        before, after = (bootstrap.means(np.where(is_paired, x, np.nan)) for x in (shorter, longer))
        with np.errstate(divide="ignore", invalid="ignore"):  # No neighbour, or no regret yet.
            change = np.log(after / before * np.log(start) / np.log(end)) / np.log10(end / start)
            return np.expm1(bootstrap.interval(change, is_paired.sum(1)))

    cell, (previous, following) = np.arange(len(horizon)), _neighbours(points)
    is_longest = following == cell
    first = np.where(is_longest, previous, cell)
    step, low, high = drift(regret[first], horizon[first], regret[following], horizon[following])
    own, own_low, _ = drift(units(points.early_regret), points.early_round, regret, horizon)
    is_log = (low >= -tolerance) & (high <= tolerance)
    is_short = np.where(is_longest, own_low > tolerance, (low > tolerance) | (high < -tolerance))
    return pd.DataFrame(
        {
            "drift": np.where(is_longest & is_short & ~is_log, own, step),
            "regime": np.select([is_log, is_short], ["log", "short"], "unclear"),
        },
        points.labels.index,
    )


def _neighbours(points: Points) -> np.ndarray:
    """The cells with the same problem at the previous and the next horizon, or else the cell."""
    horizon, problems = points.sizes[:, 0, -1], defaultdict(list)
    labels = points.labels.drop(columns="horizon", errors="ignore")
    for cell, label in enumerate(labels.itertuples(index=False)):
        problems[label, points.sizes[cell, :, :-1].tobytes()].append(cell)
    found = np.empty((2, len(horizon)), int)
    for cells in problems.values():
        _, firsts, place = np.unique(horizon[cells], return_index=True, return_inverse=True)
        steps = (place + np.array([[-1], [1]])).clip(0, len(firsts) - 1)
        found[:, cells] = np.where(steps == place, cells, np.array(cells)[firsts[steps]])
    return found
