"""The loop over rounds and its two drivers, `rollout` and `simulate`."""

from prism_jax.engine.simulation import simulate
from prism_jax.engine.single_run import Rollout, rollout

__all__ = ["Rollout", "rollout", "simulate"]
