"""The loops over rounds, and their drivers, `rollout` and `simulate`."""

from prism_jax.engine.simulation import simulate
from prism_jax.engine.single_run import Rollout, rollout

__all__ = ["Rollout", "rollout", "simulate"]
