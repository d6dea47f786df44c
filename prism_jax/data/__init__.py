"""Readers for preference data."""

from prism_jax.data.ballots import Ballots
from prism_jax.data.preflib import read_ballots

__all__ = ["Ballots", "read_ballots"]
