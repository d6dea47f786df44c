"""Whole analyses in one call."""

from prism_jax.reports.diagnosis import Diagnosis, diagnose
from prism_jax.reports.paper import Paper, paper

__all__ = ["Diagnosis", "Paper", "diagnose", "paper"]
