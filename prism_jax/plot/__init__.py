"""Figures. Each function takes ``ax=`` and returns the Axes."""

from prism_jax.plot.curves import regret
from prism_jax.plot.finals import final

__all__ = ["final", "regret"]
