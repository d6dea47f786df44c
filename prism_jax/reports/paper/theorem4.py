"""Theorem 4: regret on appendix A's family, against n and against 1 / eps."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from prism_jax import envs, theory
from prism_jax.engine import simulate
from prism_jax.learners import UCB
from prism_jax.plot import style
from prism_jax.reports.paper.sizes import Size
from prism_jax.studies import summary

_K, _ARMS, _GAP = 2, 6, 0.2  # Each sweep holds the other's value here.
_LINES = {"final_regret": "Algorithm 1", "lai_robbins": "Lai-Robbins bound"}


def compute(size: Size, **options: Any) -> pd.DataFrame:
    points = [("n", float(n), n, _GAP) for n in size.arms]
    points += [("1/eps", 1 / gap, _ARMS, gap) for gap in size.gaps]
    effort, rows = size.theorem4._asdict(), []
    for against, x, n, gap in points:
        env = envs.lower_bound(n, _K, gap)
        result = summary(simulate(env, UCB(), **effort, checkpoints=1, **options))
        limit = theory.lai_robbins(env) * np.log(size.theorem4.horizon)
        settings = {"against": against, "x": x, "n": n, "k": _K, "gap": gap, **effort}
        rows.append(settings | result.iloc[0].to_dict() | {"lai_robbins": limit})
    table = pd.DataFrame(rows)
    for line in _LINES:
        slopes = {
            against: np.polyfit(np.log(sweep.x), np.log(sweep[line]), 1)[0]
            for against, sweep in table.groupby("against")
        }
        table[f"{line}_slope"] = table.against.map(slopes)
    return table


def draw(table: pd.DataFrame) -> Figure:
    figure = style.Page(figsize=(9.5, 3.7))
    for ax, (against, sweep) in zip(figure.subplots(1, 2), table.groupby("against", sort=False)):
        first = sweep.iloc[0]
        for number, (line, name) in enumerate(_LINES.items()):
            label = f"{name}: slope {first[f'{line}_slope']:.2f}"
            ax.loglog(sweep.x, sweep[line], marker="o", label=label, **style.line_style(number))
        ax.fill_between(sweep.x, sweep.low, sweep.high, color=ax.lines[0].get_color(), alpha=0.2)
        ax.set(xlabel=against, ylabel=f"Regret at T = {first.horizon:,}")
        ax.set_xticks(sweep.x, [f"{x:g}" for x in sweep.x])
        ax.set_xticks([], minor=True)
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter("{x:,.10g}")
        ax.yaxis.set_minor_formatter("")
        fixed = f"eps = {first.gap:g}" if against == "n" else f"n = {first.n}"
        caption = f"{first.runs:,} runs; mean and 95% confidence interval"
        style.finish(ax, title=f"Appendix A's family, k = {first.k}, {fixed}", caption=caption)
    return figure


def say(table: pd.DataFrame) -> str:
    slopes = table.groupby("against", sort=False).final_regret_slope.first()
    powers = " and as ".join(f"({against})^{slope:.2f}" for against, slope in slopes.items())
    return f"On Theorem 4's family, Algorithm 1's regret grows as {powers}."
