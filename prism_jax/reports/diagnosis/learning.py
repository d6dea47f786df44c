"""Where learners end up: what a simulation shows, and where a search by swaps could stop."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from prism_jax import learners
from prism_jax.core import Environment, Learner, subsets
from prism_jax.engine import simulate
from prism_jax.envs.table import Table
from prism_jax.theory.models import Arms, as_arms, in_braces


def swap_traps(env: Environment) -> list[Arms]:
    """The sets that no single swap improves but that are not best, the worst first.

    Two sets are one swap apart when they share k - 1 arms, so each such core's least gap decides.
    MNL and independent arms have none: swapping in a stronger arm always helps.
    """
    if not isinstance(env, Table) or env.k == 1:
        return []
    sets = subsets.every(env.n, env.k)
    cores = np.stack([subsets.rank(np.delete(sets, slot, 1), env.n) for slot in range(env.k)])
    least = np.full(cores.max() + 1, np.inf)
    for core in cores:
        np.minimum.at(least, core, env.gaps)
    is_trap = (env.gaps > 0) & (env.gaps <= least[cores].min(0) + 1e-13 * env.value)
    order = np.argsort(-env.gaps[is_trap], kind="stable")
    return [as_arms(arms) for arms in sets[is_trap][order]]


def simulated(env: Environment, horizon: int, runs: int, seed: int) -> xr.Dataset:
    """Algorithm 1 and, within its limit, SwapSearch, with the set shown at each checkpoint."""
    compared: dict[str, Learner] = {"Algorithm 1": learners.UCB()}
    if not (search := learners.SwapSearch()).objection(env):
        compared["SwapSearch"] = search
    rounds = np.unique(np.linspace(0, horizon, 101).round().clip(1).astype(int))
    return simulate(
        env, compared, horizon=horizon, runs=runs, seed=seed, checkpoints=rounds, record="played"
    )


def outcomes(env: Environment, data: xr.Dataset) -> pd.DataFrame:
    """Each learner's second half: the share of it spent `on_best` sets, its `favourite` set with
    that set's `share` and `gap`, its regret a round (`cost`), and that of the quarter `before`.
    """
    t, rows = data.t.values, {}
    quarter, half = (t.searchsorted(t[-1] // part) for part in (4, 2))
    for name in data.learner.values:
        part = data.sel(learner=name)
        shown = part.played.values[:, half + 1 :].nonzero()[2].reshape(-1, env.k)
        sets, counts = np.unique(shown, axis=0, return_counts=True)
        gaps, shares = env.value - env.q(sets).sum(1), counts / counts.sum()
        gaps[gaps < env.gap / 2] = 0
        marks = [quarter, half, -1]
        before, cost = np.diff(part.regret.values.mean(0)[marks]) / np.diff(t[marks])
        most = shares.argmax()
        favourite = as_arms(sets[most]), shares[most], gaps[most]
        rows[name] = shares[gaps == 0].sum(), *favourite, cost, before
    columns = ["on_best", "favourite", "share", "gap", "cost", "before"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("learner")


def in_words(env: Environment, row: Any) -> Iterator[str]:
    """One row of `outcomes`. Regret that grows as ln t halves its cost from `before`."""
    favourite = f"{in_braces(env, row.favourite)} in {row.share:.0%} of late rounds"
    is_falling = row.cost < 0.75 * row.before
    if row.on_best >= 0.9 or (row.on_best >= 0.5 and is_falling):
        yield f"{row.Index} finds the best set, and shows it in {row.on_best:.0%} of late rounds"
    elif row.gap > 0 and row.share >= 0.5 and not is_falling:
        yield f"{row.Index} settles on a wrong set, {favourite}"
    elif row.share >= 0.25 and not is_falling:  # Past exploring, but runs or rounds disagree.
        yield f"{row.Index} keeps returning to wrong sets; most often it shows {favourite}"
    else:
        yield f"{row.Index} has not settled; most often it shows {favourite}"
    trend = "" if not row.cost else ", and falling" if is_falling else ", and about steady"
    best = f"; the best set gets {row.on_best:.0%} of them" * (row.gap > 0)
    yield f"  late rounds cost {row.cost:.3g} each{trend}{best}"
