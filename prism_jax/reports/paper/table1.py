"""Table 1 made empirical: every learner on every environment."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prism_jax import envs, learners
from prism_jax.core import Environment, Learner
from prism_jax.engine import simulate
from prism_jax.plot import style
from prism_jax.reports.paper.sizes import TITLES, Effort, Size
from prism_jax.studies import summary

_REFERENCE = "UCB (Algorithm 1)"
_FEWEST_RUNS, _SHORTEST = 64, 1_000
# Rough nanoseconds a round on one core, from n, k and the number of sets. A formula and not a
# clock shares out the work, so that the table is the same on every machine. Past 10^5 sets, a
# tile of runs falls out of cache.
_COSTS: dict[tuple[str, ...], Callable[[int, int, int], float]] = {
    ("UCB", "CUCB", "CombUCB1", "EpsilonGreedy", "MNLExploreExploit"): lambda n, k, sets: n / 2,
    ("Thompson", "MNLThompson"): lambda n, k, sets: 13 * n,
    ("WinnerBeatsAll",): lambda n, k, sets: 1.5 * n**2,
    ("OFUMNL",): lambda n, k, sets: 0.21 * n**3,
    ("ESCB2",): lambda n, k, sets: 80 + 0.1 * k * sets,
    ("SetUCB",): lambda n, k, sets: 40 + sets * (1 if sets < 10**5 else 5),
    ("ESCB1",): lambda n, k, sets: 32 * k * sets,
    ("MaxMinEM",): lambda n, k, sets: 19_000 + sets,
}


def entrants() -> dict[str, Learner]:
    """Every learner with its defaults, and two whose defaults decide their result without them."""
    others = {name: getattr(learners, name)() for name in learners.__all__ if name != "UCB"}
    others["MNLExploreExploit (no cap)"] = learners.MNLExploreExploit(cap=None)
    others["OFUMNL (tuned)"] = learners.OFUMNL(preset="tuned")
    return {_REFERENCE: learners.UCB()} | {
        name: others[name] for name in sorted(others, key=str.lower)
    }


def environment(name: str) -> Environment:
    """One of the paper's, or a mixture of two groups, since MaxMinEM needs user ids."""
    if name == "mixed_mnl":
        return envs.mixed_mnl([[2, 1, 0.1], [0.2, 0.1, 1]], shares=[0.9, 0.1], k=2)
    return envs.paper(name)


def affordable(learner: Learner, env: Environment, size: Size) -> Effort | None:
    """The horizon and the runs for one cell; None if not even a short run fits."""
    name = type(learner).__name__
    cost = next((f for names, f in _COSTS.items() if name in names), lambda n, k, sets: 4 * n)
    seconds = 1e-9 * cost(env.n, env.k, math.comb(env.n, env.k))
    (horizon, most), (usual, limit) = size.table1, size.cell_seconds
    fewest = min(most, _FEWEST_RUNS)
    while seconds * horizon * fewest > limit:
        horizon //= 10
        if horizon < _SHORTEST:
            return None
    fitting = (runs for runs in (most, 256) if runs <= most and seconds * horizon * runs <= usual)
    return Effort(horizon, next(fitting, fewest))


def compute(size: Size, **options: Any) -> pd.DataFrame:
    """A row for each cell. `ratio` compares its regret with Algorithm 1's at the same horizon."""
    chosen = {
        name: learner
        for name, learner in entrants().items()
        if size.learners is None or name in (_REFERENCE, *size.learners)
    }
    rows = [row for name in size.table1_on for row in _column(name, chosen, size, options)]
    cells = pd.MultiIndex.from_product([size.table1_on, chosen], names=["environment", "learner"])
    table = pd.DataFrame(rows).set_index(cells.names).reindex(cells).reset_index()
    columns = "horizon runs final_regret low high ends_on_best ratio left_out".split()
    return table.reindex(columns=[*cells.names, *columns]).astype(
        dict.fromkeys(columns[:2], "Int64")
    )


def _column(
    name: str, chosen: dict[str, Learner], size: Size, options: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    env = environment(name)
    groups: dict[Effort, dict[str, Learner]] = defaultdict(dict)  # One call each fills the cores.
    for label, learner in chosen.items():
        objection, effort = learner.objection(env), affordable(learner, env, size)
        if objection or effort is None:
            reason = objection or f"too slow: scores {math.comb(env.n, env.k):,} sets a round"
            yield {"environment": name, "learner": label, "left_out": reason}
        else:
            groups[effort][label] = learner

    def play(group: dict[str, Learner], effort: Effort) -> pd.DataFrame:
        return summary(simulate(env, group, **effort._asdict(), checkpoints=1, **options))

    results = {effort: play(group, effort) for effort, group in groups.items()}
    reference = {
        effort.horizon: result.final_regret[_REFERENCE]
        for effort, result in results.items()
        if _REFERENCE in result.index
    }
    for effort, result in results.items():
        if effort.horizon not in reference:
            alone = play({_REFERENCE: chosen[_REFERENCE]}, effort._replace(runs=size.table1.runs))
            reference[effort.horizon] = alone.final_regret.item()
        result = result.assign(ratio=result.final_regret / reference[effort.horizon])
        yield from (
            result.reset_index().assign(environment=name, **effort._asdict()).to_dict("records")
        )


def draw(table: pd.DataFrame) -> Figure:
    columns, rows, horizon = table.environment.unique(), table.learner.unique(), table.horizon.max()
    inches = max(2.2 + 1.6 * len(columns), 7.5), 1.5 + 0.42 * len(rows)
    figure = style.Page(figsize=inches)
    ax = figure.subplots()
    ratios = table.ratio.to_numpy(float).reshape(len(columns), len(rows)).T
    shades = np.log2(ratios.clip(1 / 8, 8))
    image = ax.imshow(shades, cmap="RdBu_r", vmin=-6, vmax=6, aspect="auto")
    for place, cell in enumerate(table.itertuples()):
        x, y = divmod(place, len(rows))
        is_full = pd.isna(cell.left_out) and cell.horizon == horizon
        slant = "normal" if is_full else "italic"
        ax.text(x, y, _text(cell, horizon), ha="center", va="center", fontsize=8, fontstyle=slant)
    ax.set_xticks(range(len(columns)), [TITLES[name] for name in columns], fontsize=9)
    ax.set_yticks(range(len(rows)), rows, fontsize=9)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.hlines(np.arange(1, len(rows)) - 0.5, -0.5, len(columns) - 0.5, "white")
    ax.vlines(np.arange(1, len(columns)) - 0.5, -0.5, len(rows) - 0.5, "white")
    ax.spines[:].set_visible(False)
    figure.suptitle(
        f"Mean regret at T = {horizon:,.0f} with its 95% interval, and the share of runs that "
        "end on a best set.\nCells in italics stopped sooner, so compare only their colour.",
        fontsize=10,
    )
    bar = figure.colorbar(
        image, location="bottom", boundaries=np.linspace(-3, 3, 61), aspect=50, shrink=0.5, pad=0.01
    )
    bar.set_ticks(range(-3, 4), labels=["≤ 1/8", "1/4", "1/2", "1", "2", "4", "≥ 8"], fontsize=9)
    bar.set_label("Regret as a multiple of Algorithm 1's at the same horizon", fontsize=9)
    return figure


def _text(cell: Any, horizon: int) -> str:
    if not pd.isna(cell.left_out):
        return re.split("[:,]", cell.left_out)[0]
    decimals, margin = int(cell.final_regret < 100), cell.high - cell.final_regret
    regret = f"{cell.final_regret:,.{decimals}f} ± {margin:,.{max(decimals, margin < 1):d}f}"
    shorter = f", T = {cell.horizon:,.0f}" * int(cell.horizon < horizon)
    share = 1 if cell.ends_on_best == 1 else min(cell.ends_on_best, 0.99)  # 100% means all.
    return f"{regret}{shorter}\n{share:.0%} of {cell.runs:,.0f} runs"
