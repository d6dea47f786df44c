"""Whether each cell's horizon is long enough for its regret to grow as ln T."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from prism_jax.studies.samples import Floats
from prism_jax.studies.scaling_laws.bootstrap import Bootstrap
from prism_jax.studies.scaling_laws.points import Points, units

_LINEAR = 0.9  # Regret that grows faster than this power of T is called linear.


class _Growth(NamedTuple):
    """From one horizon to another. A change is of R / ln T, as ``[estimate, low, high]``."""

    drift: Floats  # The change for each tenfold T.
    undiluted: Floats  # The same, but never less than the whole change.
    power: Floats  # Of T, in R.


def regimes(points: Points, bootstrap: Bootstrap, tolerance: float) -> pd.DataFrame:
    """Each cell's `regime`, and the `drift` behind it: how R / ln T changes as T grows tenfold.

    A cell is "log" if the drift's interval is within the tolerance, "short" if it is wholly
    outside, and otherwise "unclear". The drift runs to the same problem's next horizon. If that is
    over a decade away, all of the change may lie in the first decade, so "log" needs all of it to
    be within the tolerance. At the longest, the step from the one before cannot show "short",
    since the drift may have died out since. In both cases the run's own last decade is read too.
    It cannot show "log", since a learner that knows T has flatter curves than R(T).

    A cell is "linear" if R grows nearly as T, there and at the problem's longest horizon.
    """
    horizon, regret = points.sizes[:, 0, -1], units(points.regret)
    cell, (previous, following, longest) = np.arange(len(horizon)), _neighbours(points)
    is_longest = following == cell
    first = np.where(is_longest, previous, cell)
    step = _growth(regret[first], horizon[first], regret[following], horizon[following], bootstrap)
    own = _growth(units(points.early_regret), points.early_round, regret, horizon, bootstrap)

    is_log = (step.undiluted[1] >= -tolerance) & (step.undiluted[2] <= tolerance)
    step_rises, step_falls = step.drift[1] > tolerance, step.drift[2] < -tolerance
    by_step = ~is_longest & (step_rises | step_falls)
    has_near_step = ~is_longest & (horizon[following] <= 10 * horizon)
    by_own = ~is_log & ~by_step & ~has_near_step & (own.drift[1] > tolerance)
    is_steep = (step_rises & (step.power > _LINEAR)) | (by_own & (own.power > _LINEAR))
    verdicts = {"log": is_log, "linear": is_steep & is_steep[longest], "short": by_step | by_own}
    return pd.DataFrame(
        {
            "drift": np.where(by_own, own.drift[0], step.drift[0]),
            "regime": np.select(list(verdicts.values()), list(verdicts), "unclear"),
        },
        points.labels.index,
    )


def _growth(
    shorter: Floats, start: Floats, longer: Floats, end: Floats, bootstrap: Bootstrap
) -> _Growth:
    """From the regret ``[cell, unit]`` at round `start` to that at round `end`."""
    is_paired = np.isfinite(shorter + longer)
    before, after = (bootstrap.means(np.where(is_paired, x, np.nan)) for x in (shorter, longer))
    with np.errstate(divide="ignore", invalid="ignore"):  # No neighbour, or no regret yet.
        ratio, decades = after / before, np.log10(end / start)
        draws = np.log(ratio * np.log(start) / np.log(end))
        change = np.array(bootstrap.interval(draws, is_paired.sum(1)))
        return _Growth(
            drift=np.expm1(change / decades),
            undiluted=np.expm1(change / np.minimum(decades, 1)),
            power=np.log10(ratio[0]) / decades,
        )


def _neighbours(points: Points) -> np.ndarray:
    """The same problem's cells at the previous, next and longest horizon, or else the cell."""
    horizon, problems = points.sizes[:, 0, -1], defaultdict(list)
    labels = points.labels.drop(columns="horizon", errors="ignore")
    for cell, label in enumerate(labels.itertuples(index=False)):
        problems[label, points.sizes[cell, :, :-1].tobytes()].append(cell)
    found = np.empty((3, len(horizon)), int)
    for cells in problems.values():
        _, firsts, place = np.unique(horizon[cells], return_index=True, return_inverse=True)
        steps = (place + np.array([[-1], [1], [len(firsts)]])).clip(0, len(firsts) - 1)
        found[:, cells] = np.where(steps == place, cells, np.array(cells)[firsts[steps]])
    return found
