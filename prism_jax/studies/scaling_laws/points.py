"""A result as points for a power law: the n, k, gap, horizon and regret of each instance."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from prism_jax.core import checks
from prism_jax.studies import samples
from prism_jax.studies.samples import Floats

SIZES = {"n": "n_arms", "k": "set_size", "gap": "env_gap", "horizon": "horizon"}
TERMS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "n": lambda at: at["n"],
    "n - k": lambda at: at["n"] - at["k"],
    "k": lambda at: at["k"],
    "1/gap": lambda at: 1 / at["gap"],
    "ln T": lambda at: np.log(at["horizon"]),
    "T": lambda at: at["horizon"],
    "T ln T": lambda at: at["horizon"] * np.log(at["horizon"]),
}


class Points(NamedTuple):
    """A row of `labels` for each cell. Runs that are missing hold NaN."""

    labels: pd.DataFrame
    sizes: Floats  # [cell, instance, SIZES]
    terms: Floats  # [cell, instance, term]
    regret: Floats  # [cell, instance, run]
    early_round: Floats  # [cell]: the checkpoint nearest a tenth of the horizon, or NaN
    early_regret: Floats  # [cell, instance, run]

    def take(self, cells: Any) -> "Points":
        return Points(self.labels.iloc[cells], *(array[cells] for array in self[1:]))


def sizes(data: xr.Dataset) -> dict[str, xr.Variable]:
    """The environments' own n, k and gap, which need not be the swept values of those names."""

    def find(name: str) -> xr.Variable:
        for place in SIZES[name], name:
            if place in data.variables:
                return data.variables[place].to_base_variable()
        if name not in data.attrs:
            raise ValueError(f"data has lost its {name}; select from it without drop=True")
        return xr.Variable((), data.attrs[name])

    return {name: find(name).astype(float) for name in SIZES}


def checked_names(argument: str, given: str | Iterable[str], known: Iterable[str]) -> list[str]:
    """One name or several as a list, spaced as they are in `known`."""
    if not isinstance(given, Iterable):
        raise TypeError(f"{argument} must be a list of names, not {given!r}")
    spelling = {name.replace(" ", ""): name for name in known}
    listed = [given] if isinstance(given, str) else given
    spelt = (spelling.get(str(name).replace(" ", ""), name) for name in listed)
    return [checks.option(f"each of {argument}", name, spelling.values()) for name in spelt]


def known_terms(data: xr.Dataset) -> list[str]:
    """`TERMS`, and any other swept number that is positive, such as alpha."""
    swept = (name for name in samples.cell_labels(data) if name not in SIZES)
    return [*TERMS, *(x for x in swept if data[x].dtype.kind in "iuf" and data[x].min() > 0)]


def term(data: xr.Dataset, name: str) -> xr.Variable:
    return TERMS[name](sizes(data)) if name in TERMS else data.variables[name].to_base_variable()


def bracketed(name: str) -> str:
    """A term, ready to be raised to a power."""
    return name if name.isidentifier() else f"({name})"


def points_of(data: xr.Dataset, terms: Sequence[str]) -> Points:
    """From a result that `samples.checked` has passed."""
    dims = samples.cell_dims(data)
    shape = {dim: data.sizes.get(dim, 1) for dim in [*dims, "instance"]}

    def flat(values: xr.Variable) -> Any:
        spread = values.to_base_variable().set_dims(shape).transpose(*shape)
        return spread.values.reshape(-1, shape["instance"])

    def by_run(values: xr.Variable) -> Floats:
        runs = samples.by_run(data.assign(final_regret=values), "final_regret", *dims)
        return runs.reshape(-1, *runs.shape[-2:])

    own, labels = sizes(data), samples.cell_labels(data)
    early_round, early_regret = _early(data, own["horizon"])
    return Points(
        pd.DataFrame({name: flat(data.variables[name])[:, 0] for name in labels}),
        np.stack([flat(size) for size in own.values()], -1),
        np.stack([flat(term(data, name)) for name in terms], -1).astype(float),
        by_run(data.final_regret.variable),
        flat(early_round)[:, 0],
        by_run(early_regret),
    )


def _early(data: xr.Dataset, horizon: xr.Variable) -> tuple[xr.Variable, xr.Variable]:
    if "regret" not in data or not data.sizes.get("t"):
        return horizon * np.nan, data.final_regret.variable * np.nan
    rounds = data.t.variable.to_base_variable()
    decades: Any = np.log10(horizon / rounds)
    nearest = abs(decades - 1).argmin("t")
    chosen = rounds.isel(t=nearest)
    is_useful = (chosen > 1) & (chosen <= horizon / 2)
    return chosen.where(is_useful), data.regret.variable.isel(t=nearest)


def mean_of_runs(runs: Floats) -> Floats:
    """Over the last axis, of those that are there; NaN if none is."""
    count = np.isfinite(runs).sum(-1)
    return np.nansum(runs, -1) / np.where(count, count, np.nan)


def units(runs: Floats) -> Floats:
    """From ``[cell, instance, run]`` to ``[cell, unit]``: the runs, or the instances' means."""
    return runs[:, 0] if runs.shape[1] == 1 else mean_of_runs(runs)


def usable(points: Points) -> tuple[Points, list[str]]:
    """The points that have a logarithm, and for each cell what was left out."""
    means = mean_of_runs(points.regret)
    faults = {
        "impossible": points.sizes[..., 0] == 0,
        "no finished runs": np.isnan(means),
        "no regret": means <= 0,
        "a term that is 0 or infinite": ~(np.isfinite(points.terms) & (points.terms > 0)).all(-1),
    }
    reasons = np.select(list(faults.values()), list(faults), "")
    is_bad = reasons != ""

    def describe(row: np.ndarray) -> str:
        found = zip(*np.unique(row[row != ""], return_counts=True))
        return "; ".join(why + f" in {n:,} instances" * bool(n < len(row)) for why, n in found)

    kept = points._replace(regret=np.where(is_bad[..., None], np.nan, points.regret))
    return kept.take(~is_bad.all(1)), [describe(row) for row in reasons]


def apart(points: Points, terms: Sequence[str]) -> list[str]:
    """The names that the terms do not account for, since they change while no size does."""
    labels = points.labels
    twins = labels.groupby(np.unique(points.sizes, axis=0, return_inverse=True)[1].ravel())
    return [
        name
        for name in labels
        if name in ("environment", "learner")
        or (name not in {*terms, *SIZES} and twins[name].nunique().max() > 1)
    ]
