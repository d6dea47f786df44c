"""Readers for ballots, choice logs and pairwise votes."""

from prism_jax.data.ballots import Ballots
from prism_jax.data.files import sample
from prism_jax.data.log import ChoiceLog
from prism_jax.data.preflib import read_ballots
from prism_jax.data.reader import read, read_log

__all__ = ["Ballots", "ChoiceLog", "read", "read_ballots", "read_log", "sample"]
