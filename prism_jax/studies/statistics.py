"""Estimates with intervals, as tables with a row for each cell of a result."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtr, stdtrit

from prism_jax.core import checks
from prism_jax.studies import samples
from prism_jax.studies.samples import Floats, independent


def summary(data: xr.Dataset, level: float = 0.95) -> pd.DataFrame:
    """Mean `final_regret`, Student's interval for it (`low`, `high`), and the share of runs that
    `ends_on_best`. For a sweep, this and the other tables also count the completed `runs`.
    """
    level = checked_level(level)

    def row(regret: Floats, on_best: Floats) -> Sequence[Any]:
        draws = independent(regret)
        return draws.mean(), *confidence_interval(draws, level), independent(on_best).mean()

    columns = ["final_regret", "low", "high", "ends_on_best"]
    return _table(samples.checked(data), ["final_regret", "ends_on_best"], row, columns)


def quantiles(data: xr.Dataset, q: ArrayLike = (0.5, 0.9), level: float = 0.95) -> pd.DataFrame:
    """Quantiles `q` of final regret, with the exact interval between two order statistics.

    An end is NaN where there are too few runs to place it.
    """
    from scipy.stats import quantile_test  # It takes half a second to import.

    level, data, shares = checked_level(level), samples.checked(data), checks.numbers("q", q)
    checks.each("q", shares, (shares > 0) & (shares < 1), "between 0 and 1")

    @cache
    def ranks(count: int, share: float) -> Any:
        return quantile_test(np.arange(count), p=share).confidence_interval(level)

    def table(share: float) -> pd.DataFrame:
        def row(regret: Floats) -> Sequence[Any]:
            draws = np.sort(independent(regret))
            ends = (np.nan if np.isnan(i) else draws[int(i)] for i in ranks(len(draws), share))
            return np.quantile(draws, share), *ends

        return _table(data, ["final_regret"], row, ["final_regret", "low", "high"])

    return pd.concat({share: table(share) for share in shares.ravel().tolist()}, names=["q"])


def differences(data: xr.Dataset, baseline: str, level: float = 0.95) -> pd.DataFrame:
    """Each other learner's final regret minus `baseline`'s, paired run by run, with Student's
    interval and the two-sided `p_value`, which is not corrected for the number of rows.
    """
    level, data = checked_level(level), samples.checked(data)
    checks.option("baseline", baseline, data.learner.values.tolist())
    if data.sizes["learner"] < 2:
        raise ValueError("data must hold at least two learners to compare")
    base, data = data.sel(learner=baseline, drop=True), data.drop_sel(learner=baseline)
    data = data.assign(final_regret=data.final_regret - base.final_regret)

    def row(difference: Floats) -> Sequence[Any]:
        draws = independent(difference)
        with np.errstate(divide="ignore", invalid="ignore"):
            p_value = 2 * stdtr(len(draws) - 1, -abs(draws.mean() / _standard_error(draws)))
        return draws.mean(), *confidence_interval(draws, level), p_value

    return _table(data, ["final_regret"], row, ["difference", "low", "high", "p_value"])


def failure_rates(
    data: xr.Dataset, level: float = 0.95, *, regret_above: float | None = None
) -> pd.DataFrame:
    """The share of runs that do not end on a best set, or whose regret is above a threshold.

    The interval is Clopper and Pearson's. Runs of one instance are alike, so with several it uses
    the effective sample size p (1 - p) / var(mean) of Korn and Graubard (1998).
    """
    level, data = checked_level(level), samples.checked(data)
    threshold = None if regret_above is None else checks.number("regret_above", regret_above)

    def row(regret: Floats, on_best: Floats) -> Sequence[Any]:
        failed = 1 - on_best if threshold is None else np.sign(regret - threshold).clip(0)
        draws = independent(failed)
        rate, size = draws.mean(), len(draws)
        if len(failed) > 1 and size > 1 and draws.var() > 0:
            runs, tail = np.isfinite(failed).sum(), (1 + level) / 2
            error = _standard_error(draws) * stdtrit(size - 1, tail) / stdtrit(runs - 1, tail)
            size = min(rate * (1 - rate) / error**2, runs)
        return rate, *clopper_pearson(rate * size, (1 - rate) * size, (1 - level) / 2)

    return _table(data, ["final_regret", "ends_on_best"], row, ["failure_rate", "low", "high"])


def confidence_interval(draws: Floats, level: float) -> tuple[Floats, Floats]:
    """Student's t interval for the mean over the first axis; NaN for a single sample."""
    margin = stdtrit(len(draws) - 1, (1 + level) / 2) * _standard_error(draws)
    return draws.mean(0) - margin, draws.mean(0) + margin


def clopper_pearson(hits: Any, misses: Any, tail: float) -> tuple[Floats, Floats]:
    """Limits for a share, each wrong with probability `tail` at most. Counts may be fractions."""
    low = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0)
    return low, np.where(misses > 0, 1 - betaincinv(misses, hits + 1, tail), 1)


def checked_level(level: float) -> float:
    level = checks.number("level", level)
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level:g}")
    return level


def _standard_error(draws: Floats) -> Any:
    return draws.std(0, ddof=1) / np.sqrt(len(draws)) if len(draws) > 1 else np.nan


def _table(
    data: xr.Dataset, names: list[str], row: Callable[..., Sequence[Any]], columns: list[str]
) -> pd.DataFrame:
    """A `row` for each cell from its variables' ``[instance, run]`` arrays; NaN if it is empty."""
    dims = samples.cell_dims(data)
    arrays = [samples.by_run(data, name, *dims) for name in names]
    cells = list(zip(*(x.reshape(-1, *x.shape[-2:]) for x in arrays)))
    runs = [np.isfinite(cell[0]).sum() for cell in cells]
    rows = [row(*cell) if count else [np.nan] * len(columns) for cell, count in zip(cells, runs)]
    places = data.final_regret.count(set(data.final_regret.dims) - set(dims)).transpose(*dims)
    index = places.to_dataframe().reset_index().set_index(samples.cell_labels(data)).index
    table = pd.DataFrame(rows, index, columns, float)
    return table.assign(runs=runs) if "completed" in data else table
