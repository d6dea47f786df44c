"""Algorithm 1 of the PRISM paper (Yang, Chen and Sanghavi)."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from prism_jax.core import Context, IndexLearner, Tally


class UCB(IndexLearner):
    """Show the k arms with the largest ``mean + B sqrt(alpha ln T / pulls)``.

    T is the horizon, not the round, so the start of a long run is not a short run. The paper's
    regret bound holds under PRISM for alpha >= 2.
    """

    alpha: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("alpha", 0)

    def index(self, tally: Tally, context: Context) -> Float[Array, "arm"]:
        return upper_bound(tally, context.bound, self.alpha * jnp.log(context.horizon))

    def safe_rounds(self, tally: Tally, context: Context, bar: Array) -> Float[Array, "arm"]:
        """The index is above `bar` while ``sqrt(pulls) < (w + sqrt(w^2 + 4 bar total)) / (2 bar)``,
        where ``w = B sqrt(alpha ln T)``.
        """
        width = context.bound * jnp.sqrt(self.alpha * jnp.log(context.horizon))
        root = (width + jnp.sqrt(width**2 + 4 * bar * tally.total)) * (0.5 / bar)
        rounding = 64 * jnp.finfo(root.dtype).eps  # A count that may tie with the bar is not safe.
        limit = jnp.where(bar > 0, (1 - rounding) * root**2, jnp.inf)
        return jnp.where(width + tally.total > 0, jnp.ceil(limit - tally.pulls).clip(0), 0)


def upper_bound(tally: Tally, bound: Array, exploration: Array) -> Float[Array, "arm"]:
    """``mean + bound sqrt(exploration / pulls)``, in a form with no division."""
    scale = jax.lax.rsqrt(tally.pulls)
    return scale * (tally.total * scale + bound * jnp.sqrt(exploration))
