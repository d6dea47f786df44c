"""Models by name, as the commands choose them."""

from typing import Any

from prism_jax.core import checks
from prism_jax.data import ChoiceLog, read
from prism_jax.fit.context_dependent import context_dependent
from prism_jax.fit.independent import independent
from prism_jax.fit.mixed_mnl import mixed_mnl
from prism_jax.fit.mnl import mnl
from prism_jax.fit.model import Fit

MODELS: dict[str, Any] = {f.__name__: f for f in (mnl, mixed_mnl, context_dependent, independent)}


def by_name(log: Any, model: str | None = None, **settings: Any) -> Fit:
    """Fit one of `MODELS`: by default "mnl", or "independent" if rounds have several choices."""
    log = read(log)
    if model is None:
        is_slate = isinstance(log, ChoiceLog) and log.rewards == "independent"
        model = "independent" if is_slate else "mnl"
    return MODELS[checks.option("model", model, MODELS)](log, **settings)
