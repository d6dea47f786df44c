from .export import tidy, to_csv
from .hard_instances import hard_instance
from .scaling_laws.fit import scaling
from .statistics import differences, failure_rates, quantiles, summary
from .study_file import read_study
from .sweeping.loading import load
from .sweeping.sweeps import Study, sweep

__all__ = [
    "Study",
    "differences",
    "failure_rates",
    "hard_instance",
    "load",
    "quantiles",
    "read_study",
    "scaling",
    "summary",
    "sweep",
    "tidy",
    "to_csv",
]
