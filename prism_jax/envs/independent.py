"""Independent arms: the classical multiple-play bandit."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from numpy.typing import ArrayLike, NDArray

from prism_jax.core import Environment, Expect, Noise, Outcome, Pull, checks
from prism_jax.core.environment import arm_names
from prism_jax.core.lanes import take
from prism_jax.envs import ranked


class Independent(Environment):
    means: Any
    margins: Any

    def _largest_mean(self) -> Any:
        return self.means.max(-1)

    def _q(self, sets: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.asarray(self.means)[..., sets]

    def sampler(self, instance: Array) -> Pull:
        means, margins, bound = self.per_run(instance, self.means, self.margins, self.bound)

        def pull(mask: Array, noise: Noise) -> Outcome:
            return Outcome(toss(mask, means, bound, noise), ranked.shortfall(margins, mask))

        return pull

    def expectation(self, instance: Array) -> Expect:
        means, margins = self.per_run(instance, self.means, self.margins)
        return lambda mask, arms: (take(means, arms), ranked.shortfall(margins, mask))


def toss(mask: Array, means: Array, bound: Array, noise: Noise) -> Array:
    """Rewards from one coin for each shown arm."""
    return jnp.where(mask & (noise.uniform(len(mask)) * bound < means), bound, 0)


def independent(
    means: ArrayLike, k: int, *, bound: float = 1.0, labels: Sequence[str] | None = None
) -> Environment:
    """Each shown arm earns `bound` with probability ``mean / bound``, whatever else is shown."""
    mu, bound = checks.numbers("means", means, ndim=1), checks.bound(bound)
    checks.each("means", mu, (mu >= 0) & (mu <= bound), f"from 0 to bound = {bound:g}")
    n, k = checks.sizes(len(mu), k)
    mu = ranked.with_ties(mu, k)
    return Independent(
        n=n,
        k=k,
        rewards="independent",
        name="independent",
        labels=arm_names(labels, n),
        bound=bound,
        value=mu[ranked.strongest(mu, k)].sum(),
        gap=ranked.least_shortfall(mu, k),
        means=mu,
        margins=ranked.margins(mu, k),
    )
