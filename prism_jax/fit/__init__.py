"""Choice models fitted to a log. Each result has ``.environment(k)``."""

from prism_jax.fit.by_name import MODELS, by_name
from prism_jax.fit.context_dependent import context_dependent
from prism_jax.fit.independent import independent
from prism_jax.fit.mixed_mnl import mixed_mnl
from prism_jax.fit.mnl import mnl
from prism_jax.fit.model import Fit

__all__ = ["MODELS", "Fit", "by_name", "context_dependent", "independent", "mixed_mnl", "mnl"]
