"""Figure 3: Algorithm 1 against the paper's two baselines, its way and ours."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from prism_jax import envs
from prism_jax.engine import simulate
from prism_jax.envs.paper import _STRENGTHS
from prism_jax.learners import UCB, MNLExploreExploit, Stagewise
from prism_jax.plot import curves, style
from prism_jax.reports.paper.sizes import TITLES, Size

LEARNERS = {
    "Algorithm 1": UCB(),
    "Exploration-Exploitation": MNLExploreExploit(),
    "Stagewise Elimination": Stagewise(),
}


def as_published(size: Size, **options: Any) -> pd.DataFrame:
    """Five runs and their standard deviation, with summed utilities as Random Utility's regret."""
    tables = []
    for name in size.figure3_on:
        by_utility = name == "random_utility"
        record = ["counts"] * by_utility
        data = simulate(
            envs.paper(name),
            LEARNERS,
            horizon=size.figure3.horizon,
            runs=5,
            record=record,
            **options,
        )
        if by_utility:
            data["regret"] = utility_regret(data)
        tables.append(_curves(data, "Summed utilities lost" if by_utility else "Regret", "sd"))
    return pd.concat(tables, ignore_index=True)


def with_many_runs(size: Size, **options: Any) -> pd.DataFrame:
    """The regret of section 3 everywhere, with a confidence interval for its mean."""
    effort = size.figure3._asdict()
    results = (
        simulate(envs.paper(name), LEARNERS, **effort, **options) for name in size.figure3_on
    )
    return pd.concat([_curves(data, "Regret", "ci") for data in results], ignore_index=True)


def utility_regret(data: xr.Dataset) -> xr.DataArray:
    """Appendix E.2's surrogate: the best set's summed mean utilities less the shown sets'."""
    shown = data.counts @ xr.DataArray(_STRENGTHS, dims="arm")
    return data.t * _STRENGTHS[: data.attrs["k"]].sum() - shown


def _curves(data: xr.Dataset, measure: str, band: str) -> pd.DataFrame:
    tables = []
    for learner in LEARNERS:
        part = data.sel(learner=learner)
        draws = part.regret.transpose("run", "t").values
        low, high = curves.edges(draws, band, 0.95)
        columns = {
            "environment": data.attrs["environment"],
            "learner": learner,
            "measure": measure,
            "runs": len(draws),
            "t": data.t.values,
            "mean": draws.mean(0),
            "median": np.median(draws, axis=0),
            "band": "95% confidence interval" if band == "ci" else "standard deviation",
            "low": low,
            "high": high,
            "ends_on_best": float(part.ends_on_best.mean()),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def draw(table: pd.DataFrame) -> Figure:
    figure = style.Page(figsize=(9.5, 6.6))
    for place, (name, panel) in enumerate(table.groupby("environment", sort=False), 1):
        ax, first = figure.add_subplot(2, 2, place), panel.iloc[0]
        for number, (learner, curve) in enumerate(panel.groupby("learner", sort=False)):
            look = style.line_style(number) | {"label": f"{learner}: {curve['mean'].iloc[-1]:,.0f}"}
            curves.draw(ax, curve.t, curve["mean"], (curve.low, curve.high), look)
        ax.set(xlabel="Round", ylabel=first.measure, xlim=(0, panel.t.max()))
        ax.set_ylim(0, 1.3 * panel.high.max())  # With room for the legend.
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
        ax.yaxis.set_major_formatter("{x:,.10g}")
        style.finish(ax, title=TITLES[name], caption=f"{first.runs:,} runs; mean and {first.band}")
    return figure


def say(table: pd.DataFrame) -> str:
    last = table[table.t == table.t.max()]
    means = last.pivot_table("mean", "environment", "learner", sort=False).rename(TITLES)
    rows = means.rename_axis(index=None, columns=None).to_string(float_format="{:,.0f}".format)
    return f"Figure 3, mean regret of {last.runs.max():,} runs at T = {last.t.max():,}:\n{rows}"
