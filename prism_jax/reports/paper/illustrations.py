"""Figures 1 and 2 and Table 2, which illustrate Camera and Preference Matrix."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prism_jax import envs, theory
from prism_jax.core import Environment
from prism_jax.engine import simulate
from prism_jax.learners import UCB
from prism_jax.plot import means, proof, style
from prism_jax.reports.paper.sizes import TITLES, Size

# The paper's text fixes set 1, and that Digital Camera beats Nikon in set 3. The rest is ours.
_SETS = [[0, 1, 2], [0, 1, 3], [0, 3, 4], [3, 4, 5]]
_HORIZON = 100_000


def figure1(size: Size, **options: Any) -> pd.DataFrame:
    env, arms = envs.paper("camera"), np.ravel(_SETS)
    numbers, labels = np.repeat([1, 2, 3, 4], env.k), np.take(env.labels, arms)
    return pd.DataFrame({"set": numbers, "arm": arms, "label": labels, "mean": env.q(_SETS).flat})


def draw_figure1(table: pd.DataFrame) -> Figure:
    figure, env = style.Page(), _titled("camera")
    means.set_means(env, table.arm.to_numpy().reshape(-1, env.k), ax=figure.subplots())
    return figure


def figure2(size: Size, **options: Any) -> pd.DataFrame:
    env, learner = envs.paper("camera"), UCB()
    record, stops = theory.diagnostics(env), np.geomspace(10, _HORIZON, 400).round()
    data = simulate(
        env, learner, horizon=_HORIZON, runs=1, checkpoints=stops, record=record, **options
    )
    return data[list(record)].sel(run=0, drop=True).to_dataframe().reset_index()


def draw_figure2(table: pd.DataFrame) -> Figure:
    figure, data = style.Page(), table.set_index(["t", "arm"]).to_xarray()
    data = data.assign(rho=data.rho.isel(arm=0, drop=True), label=data.label.isel(t=0, drop=True))
    data = data.set_coords("label")
    title = f"Algorithm 1 on Camera, T = {table.t.max():,}"
    proof.indices(data.assign_attrs(environment=title), ax=figure.subplots())
    return figure


def table2(size: Size, **options: Any) -> pd.DataFrame:
    env = _preference_matrix()
    margins = pd.DataFrame(means.pair_margins(env).round(12), env.labels, env.labels)
    return margins.reset_index(names="arm")


def draw_table2(table: pd.DataFrame) -> Figure:
    figure = style.Page()
    means.preferences(_preference_matrix(), ax=figure.subplots())
    return figure


def _preference_matrix() -> Environment:
    """With the paper's names for the arms, which count from 1."""
    return _titled("preference_matrix")._replace(labels=tuple(f"a{i + 1}" for i in range(10)))


def _titled(name: str) -> Environment:
    return envs.paper(name)._replace(name=TITLES[name])
