"""Rubin's Bayesian bootstrap (1981), with one weight for a run or an instance in every cell.

Cells share their seed, so run i is correlated across them and must be resampled as a whole.
Unlike drawing with replacement, positive weights never empty a cell or leave a fit singular.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from prism_jax.studies.samples import Floats


class Bootstrap(NamedTuple):
    """``weights[resample, unit]``. The first row is even, and so gives the estimate itself."""

    weights: Floats
    level: float

    @classmethod
    def of(cls, units: int, resamples: int, level: float, seed: int) -> "Bootstrap":
        drawn = np.random.default_rng(seed).exponential(size=(resamples, units))
        return cls(np.vstack([np.ones(units), drawn]), level)

    def means(self, values: Floats) -> Floats:
        """From ``[cell, unit]``, skipping NaN, to ``[resample, cell]``."""
        total = self.weights @ np.isfinite(values).T
        return self.weights @ np.nan_to_num(values).T / np.where(total, total, np.nan)

    def interval(self, draws: Floats, units: Any, spent: int = 1) -> tuple[Floats, Floats, Floats]:
        """The estimate and Student's interval, if it has `spent` so many degrees of freedom.

        The draws' variance is ``(m - 1) / (m + 1)`` of the unbiased one for a mean of m units.
        Their own percentiles would be too narrow for few units.
        """
        freedom = np.where(units > spent, units - spent, np.nan)
        error = draws[1:].std(0, ddof=1) * np.sqrt((units + 1) / freedom)
        margin = stdtrit(freedom, (1 + self.level) / 2) * error
        return draws[0], draws[0] - margin, draws[0] + margin
