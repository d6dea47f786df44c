"""Sweeps, their storage, and statistics over results."""

from prism_jax.studies.export import tidy, to_csv
from prism_jax.studies.loading import load
from prism_jax.studies.scaling_fit import scaling
from prism_jax.studies.statistics import differences, failure_rates, quantiles, summary
from prism_jax.studies.study_file import read_study
from prism_jax.studies.sweeps import Study, sweep

__all__ = [
    "Study",
    "differences",
    "failure_rates",
    "load",
    "quantiles",
    "read_study",
    "scaling",
    "summary",
    "sweep",
    "tidy",
    "to_csv",
]
