"""What the paper assumes and proves, asked of any environment."""

from prism_jax.theory.bounds import (
    gap_free_rate,
    lai_robbins,
    lemma7_bound,
    lemma8_bound,
    lower_bound_rate,
    regret_bound,
)
from prism_jax.theory.consistent import Consistency, consistency
from prism_jax.theory.preferences import Cycle, cycles, reversals
from prism_jax.theory.prism import Check, check
from prism_jax.theory.proof import Lemmas, lemmas
from prism_jax.theory.recorders import diagnostics

__all__ = [
    "Check",
    "Consistency",
    "Cycle",
    "Lemmas",
    "check",
    "consistency",
    "cycles",
    "diagnostics",
    "gap_free_rate",
    "lai_robbins",
    "lemma7_bound",
    "lemma8_bound",
    "lemmas",
    "lower_bound_rate",
    "regret_bound",
    "reversals",
]
