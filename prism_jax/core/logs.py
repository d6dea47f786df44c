"""A fast log(1 + x)."""

import jax.numpy as jnp
from jaxtyping import Array


def log1p(x: Array) -> Array:
    """log(1 + x) for x > -1, by Kahan's correction for the rounding of 1 + x.

    XLA's own compiles to narrow vectors on a CPU, where it can take most of a round.
    """
    rounded = jnp.maximum(1 + x, 0)  # The maximum stops XLA from cancelling the two 1s.
    return jnp.where(rounded == 1, x, jnp.log(rounded) * (x / (rounded - 1)))
