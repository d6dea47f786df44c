"""The diagnosis of ballots, a choice log or votes."""

from prism_jax.reports.diagnosis.report import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
