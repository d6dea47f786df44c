"""The plugin for mnl.toml."""

import numpy as np

import prism_jax as pj
from prism_jax.core import Environment


def mnl_ladder(n: int, k: int, spread: float) -> Environment:
    """Weights ``1 - spread i / n`` for i = 1 to n. The paper has n = 20, k = 10 and spread 0.8."""
    return pj.envs.mnl(1 - spread * np.arange(1, n + 1) / n, k)
