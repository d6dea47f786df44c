"""Least squares for ``ln R = constant + sum of exponent * ln(term)``, and how well it fits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from prism_jax.studies.samples import Floats
from prism_jax.studies.scaling_laws.bootstrap import Bootstrap
from prism_jax.studies.scaling_laws.points import Points, bracketed, mean_of_runs

_CONSTANT = 1e-6  # A term whose logarithm has less spread than this was not varied.
_OWN_SHARE = 0.01  # The least of a term's variance that the others must leave unexplained.


class Law(NamedTuple):
    """A table of `exponents`, each cell's `fitted` mean regret, and the `quality` of the fit."""

    exponents: pd.DataFrame
    fitted: Floats
    quality: dict[str, float]


def fit_law(points: Points, terms: Sequence[str], bootstrap: Bootstrap) -> Law:
    """Every instance of every cell that has runs is one point, and all weigh the same."""
    means = mean_of_runs(points.regret)
    is_there = np.isfinite(means)
    logs, y = np.log(points.terms[is_there]), np.log(means[is_there])
    logs = np.where(logs.std(0) > _CONSTANT, logs - logs.mean(0), 0)
    x = np.column_stack([logs, np.ones(len(y))])
    cell, instance = np.nonzero(is_there)
    if means.shape[1] == 1:
        draws = np.log(bootstrap.means(points.regret[cell, 0])) @ _inverse(x).T
        units, spent = np.isfinite(points.regret[cell, 0]).sum(1).min(), 1
    else:
        draws = _weighted(x, y, instance, bootstrap.weights)
        gap_varies = np.ptp(points.terms, axis=1).any()
        units, spent = is_there.sum(1)[cell].min(), 1 + int(gap_varies)

    notes = [_obstacle(logs, i, terms) for i in range(len(terms))]
    columns = dict(
        zip(["exponent", "low", "high"], bootstrap.interval(draws[:, :-1], units, spent))
    )
    table = pd.DataFrame(columns, pd.Index(terms, name="term"))
    table.loc[[bool(note) for note in notes]] = np.nan
    residual, fitted = y - x @ draws[0], np.full(means.shape, np.nan)
    fitted[is_there] = np.exp(x @ draws[0])
    freedom = len(y) - np.linalg.matrix_rank(x, rtol=_CONSTANT) or np.nan
    quality = {
        "misfit": np.sqrt(np.sum(residual**2) / freedom),
        "noise": _noise(points.regret[is_there] / means[is_there, None]),
        "worst": np.exp(abs(residual).max()),
    }
    return Law(table.assign(note=notes), mean_of_runs(fitted), quality)


def _inverse(x: Floats) -> Any:
    return np.linalg.pinv(x, rtol=_CONSTANT)


def _weighted(x: Floats, y: Floats, instance: np.ndarray, weights: Floats) -> Floats:
    """Coefficients for each row of ``weights[resample, instance]``, from sums over instances."""
    both = np.column_stack([x, y])
    sums = np.zeros((weights.shape[1], x.shape[1], x.shape[1] + 1))
    np.add.at(sums, instance, x[:, :, None] * both[:, None])
    normal = np.tensordot(weights, sums, 1)
    return (np.linalg.pinv(normal[..., :-1], rtol=_CONSTANT**2) @ normal[..., -1:])[..., 0]


def _obstacle(logs: Floats, index: int, terms: Sequence[str]) -> str:
    """Why this term's exponent cannot be had from the centred `logs`, if it cannot."""
    own, others = logs[:, index], np.delete(logs, index, 1)
    if not own.any():
        return "not varied"
    powers = _inverse(others) @ own
    if np.var(own - others @ powers) >= _OWN_SHARE * own.var():
        return ""
    shares = abs(powers) * others.std(0) / own.std()
    names = (name for i, name in enumerate(terms) if i != index)
    parts = (
        f"{bracketed(name)}^{power:.2g}"
        for name, power, share in zip(names, powers, shares)
        if share > 0.05
    )
    return f"cannot be told apart: it moves as {' '.join(parts)}"


def _noise(relative: Floats) -> float:
    """The root mean square of the points' relative standard errors, from ``[point, run]``."""
    relative = relative[np.isfinite(relative).sum(1) > 1]
    if not len(relative):
        return np.nan
    return np.sqrt(np.mean(np.nanvar(relative, 1, ddof=1) / np.isfinite(relative).sum(1)))
