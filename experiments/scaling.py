"""Fit and draw the five sweeps in experiments/studies, for docs/scaling.md.

    python experiments/scaling.py [RESULTS [FIGURES]]

RESULTS is the folder that holds one folder for each study, by default results. The figures go to
the folder FIGURES, by default RESULTS, as scaling-k.png and scaling-rest.png.
"""

import sys
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr

import prism_jax as pj

STUDIES = "flat_gap", "lower_bound", "mnl", "random_prism", "gap_free"
TERMS = ["n - k", "k", "1/gap", "ln T"]
ALL_BUT_K = ["n - k", "1/gap", "ln T"]


def report(title: str, data: xr.Dataset, terms: list[str]) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Left out|The horizon|Regret grows")  # Printed instead.
        fit = pj.studies.scaling(data, terms)
    print(f"== {title}\n{fit}")
    if fit.assumes_log_regime:
        low, median, high = fit.cells.drift.quantile([0, 0.5, 1])
        print(f"Drift of R / ln T: median {median:+.1%}, from {low:+.1%} to {high:+.1%}")
    print()


def report_all(results: dict[str, xr.Dataset]) -> None:
    flat, gap_free = results["flat_gap"], results["gap_free"]
    for name in STUDIES[:-1]:
        report(name, results[name], TERMS)
    report("flat_gap at n = 256", flat.sel(n=256), ["k", "1/gap", "ln T"])
    report("gap_free", gap_free, ["n - k", "k", "T ln T"])
    report("gap_free, in T", gap_free, ["n - k", "k", "T"])
    for name in "flat_gap", "lower_bound":
        data = results[name].isel(horizon=-1, gap=0, learner=0)
        others = (data.n_arms - data.set_size).where(data.n_arms > data.set_size)
        scaled = data.final_regret.mean("run", skipna=False) * data.env_gap / others
        table = (scaled / np.log(data.horizon)).to_pandas()
        print(f"== {name}: R gap / ((n - k) ln T) at gap {data.gap:g}\n{table.round(2)}\n")
        if name == "flat_gap":
            report_growth_in_k(data, table)


def report_growth_in_k(flat: xr.Dataset, costs: pd.DataFrame) -> None:
    ks = [2, 8, 32]
    slopes = np.diff(np.log([costs.loc[8 * k, k] for k in ks])) / np.diff(np.log(ks))
    print(f"Slopes in k along n = 8k: {slopes.round(2)}")
    bound = pj.theory.regret_bound(pj.envs.flat_gap(256, 32, flat.gap.item()), flat.horizon.item())
    ratio = bound / flat.final_regret.sel(n=256, k=32).mean().item()
    print(f"Theorem 3's bound over the regret at n = 256, k = 32: {ratio:,.0f}\n")


def draw(results: dict[str, xr.Dataset], folder: Path) -> None:
    flat, lower, mnl, random = (results[name].isel(horizon=-1) for name in STUDIES[:-1])
    gap_free = results["gap_free"].assign_attrs(environment="flat_gap (gap = sqrt(n ln T / T))")
    gap_free = gap_free.isel(cell=gap_free.n != 16)
    layout = {"figsize": (10.5, 7.4), "layout": "constrained"}

    figure, axes = plt.subplots(2, 2, **layout)
    axes[0, 1].set_ylim(1.33, 32)  # As its neighbour, since its own lines are flat.
    for ax, data in zip(
        axes.flat, [flat.sel(gap=0.4), lower.sel(gap=0.25), mnl.sel(spread=0.8), random]
    ):
        pj.plot.scaling(data, "k", per=ALL_BUT_K, ax=ax)
    figure.savefig(folder / "scaling-k.png", dpi=100)

    figure, axes = plt.subplots(2, 2, **layout)
    pj.plot.scaling(flat.sel(gap=0.4, k=[1, 4, 8]), "n", ax=axes[0, 0])
    pj.plot.scaling(lower.sel(k=8, n=[16, 256]), "gap", ax=axes[0, 1])  # n = 64 hides the slope.
    pj.plot.scaling(random.sel(n=8), "gap", ax=axes[1, 0])
    pj.plot.scaling(gap_free, "horizon", rates="gap-free", ax=axes[1, 1])
    figure.savefig(folder / "scaling-rest.png", dpi=100)


if __name__ == "__main__":
    stored = Path(sys.argv[1] if sys.argv[1:] else "results")
    results = {name: pj.load(stored / name) for name in STUDIES}
    report_all(results)
    draw(results, Path(sys.argv[2]) if sys.argv[2:] else stored)
