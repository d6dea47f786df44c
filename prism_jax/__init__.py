"""A batched JAX simulator for combinatorial bandits whose rewards depend on the set shown."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prism_jax import data, envs, fit, learners, plot, reports, studies, testing, theory
    from prism_jax.core import IndexLearner, Learner, Recorder, static, top_k
    from prism_jax.engine.rollout import rollout
    from prism_jax.engine.simulate import simulate
    from prism_jax.studies import load, summary, sweep

__version__ = "0.1.0"
__all__ = [
    "IndexLearner",
    "Learner",
    "Recorder",
    "data",
    "envs",
    "fit",
    "learners",
    "load",
    "plot",
    "reports",
    "rollout",
    "simulate",
    "static",
    "studies",
    "summary",
    "sweep",
    "testing",
    "theory",
    "top_k",
]
_MODULES = "data", "envs", "fit", "learners", "plot", "reports", "studies", "testing", "theory"
_HOMES = dict.fromkeys(["rollout", "simulate"], "engine")
_HOMES |= dict.fromkeys(["load", "summary", "sweep"], "studies")


def __getattr__(name: str) -> Any:
    """Load public names on first use, so that importing the package costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'core')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
