"""Multiple-play KL-UCB (Garivier and Cappe, 2011; Komiyama, Honda and Nakagawa, 2015)."""

from typing import ClassVar

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from prism_jax.core import Context, IndexLearner, Tally, checks, static
from prism_jax.core.lanes import materialize
from prism_jax.core.logs import log1p
from prism_jax.learners.clocks import CLOCKS, log_clock


class KLUCB(IndexLearner):
    """Show the k arms with the largest q such that ``pulls kl(mean / B, q) <= ln t``.

    There is no ln ln t term, as in Komiyama's simulator. `clock` is as for `CUCB`.
    """

    clock: str = static(default="rounds")
    index_is_batched: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.option("clock", self.clock, CLOCKS)

    def index(self, tally: Tally, context: Context) -> Float[Array, "arm run"]:
        level = log_clock(self.clock, context) / jnp.maximum(tally.pulls, 1)
        return kl_upper(materialize(tally.mean / context.bound), materialize(level))


def kl_upper(mean: Array, level: Array) -> Array:
    """The q >= mean with kl(mean, q) = level, by Halley's method from an upper bound.

    In z = log((1 - mean) / (1 - q)) the divergence is ``(1 - mean) z - mean log(q / mean)``,
    which is convex and has no pole.
    """
    m, rest = jnp.maximum(mean, 1e-20), jnp.maximum(1 - mean, 1e-20)
    rise = jnp.minimum(level + jnp.sqrt(level * (level + 2 * m)), jnp.sqrt(2 * rest * level))
    z = jnp.minimum(-log1p(-jnp.minimum(rise / rest, 1)), (level - m * jnp.log(m)) / rest)
    z = materialize(jnp.minimum(z, 30))  # Beyond that, q rounds to 1.
    for _ in range(2):  # Enough for 1e-6.
        rise = materialize(lax.max(-rest * jnp.expm1(-z), jnp.float32(1e-30)))
        excess = rest * z - m * log1p(rise / m) - level
        slope = rise**2 - excess * m * (rest - rise) / 2
        z = materialize(jnp.clip(z - excess * (m + rise) * rise / jnp.maximum(slope, 1e-37), 0, 30))
    return mean - rest * jnp.expm1(-z)
