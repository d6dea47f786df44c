"""Figures. Each function takes ``ax=`` and returns the Axes."""

from prism_jax.plot.curves import regret
from prism_jax.plot.finals import final
from prism_jax.plot.means import preferences, set_means
from prism_jax.plot.proof import indices
from prism_jax.plot.scalings import scaling

__all__ = ["final", "indices", "preferences", "regret", "scaling", "set_means"]
