"""The multinomial logit."""

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from numpy.typing import ArrayLike, NDArray

from prism_jax.core import Environment, Expect, Noise, Outcome, Pull, checks
from prism_jax.core.environment import arm_names
from prism_jax.core.lanes import locate, materialize, row_numbers, take, total
from prism_jax.envs import ranked


class MNL(Environment):
    """Weights are scaled so that a best set's and the outside option's sum to 1."""

    weights: Any
    margins: Any
    outside: Any

    def _q(self, sets: NDArray[np.int64]) -> NDArray[np.float64]:
        weights = np.asarray(self.weights)[..., sets]
        mass = self.per_set(self.outside, sets) + weights.sum(-1, keepdims=True)
        return self.per_set(self.bound, sets) * weights / mass

    def sampler(self, instance: Array) -> Pull:
        weights, margins, outside, bound = self._parameters(instance)

        def pull(mask: Array, noise: Noise) -> Outcome:
            won, mass = choose(jnp.where(mask, weights, 0), outside, noise)
            return Outcome(jnp.where(won, bound, 0), _gap(mask, mass, margins, outside, bound))

        return pull

    def expectation(self, instance: Array) -> Expect:
        weights, margins, outside, bound = self._parameters(instance)

        def expect(mask: Array, arms: Array) -> tuple[Array, Array]:
            shown = take(weights, arms)
            mass = materialize(outside + total(shown))
            return shown * materialize(bound / mass), _gap(mask, mass, margins, outside, bound)

        return expect

    def _parameters(self, instance: Array) -> list[Array]:
        return self.per_run(instance, self.weights, self.margins, self.outside, self.bound)


def _gap(mask: Array, mass: Array, margins: Array, outside: Array, bound: Array) -> Array:
    return bound * (outside / mass) * ranked.shortfall(margins, mask)


def choose(weights: Array, outside: Any, noise: Noise) -> tuple[Array, Array]:
    """A mask of the arm, if any, drawn in proportion to `weights`; and the total weight."""
    mass = materialize(outside + total(weights))
    winner, _ = locate(weights, materialize(noise.uniform() * mass))
    return row_numbers(weights) == materialize(winner), mass


def mnl(
    weights: ArrayLike,
    k: int,
    outside: float = 1.0,
    *,
    bound: float = 1.0,
    labels: Sequence[str] | None = None,
) -> Environment:
    """Arm i of set S wins `bound` with probability ``w_i / (outside + sum of w over S)``.

    This is appendix E.1 of the paper. It has a closed form, so n can be large.
    """
    w = checks.numbers("weights", weights, ndim=1)
    checks.each("weights", w, w >= 0, "non-negative (pass exp(utility) for utilities)")
    n, k = checks.sizes(len(w), k)
    w = ranked.with_ties(w, k)
    outside, bound = checks.number("outside", outside), checks.bound(bound)
    mass = outside + w[ranked.strongest(w, k)].sum()
    if not (outside > 0 and outside > 1e-30 * mass):
        raise ValueError(
            f"outside must be positive and above 1e-30 of the best set's weight, not {outside:g}"
        )
    outside, lost = outside / mass, ranked.least_shortfall(w, k) / mass
    return MNL(
        n=n,
        k=k,
        rewards="one_winner",
        name="mnl",
        labels=arm_names(labels, n),
        bound=bound,
        value=bound * (w[ranked.strongest(w, k)] / mass).sum(),
        gap=bound * outside * lost / max(1 - lost, outside) if lost < math.inf else math.inf,
        weights=w / mass,
        margins=ranked.margins(w, k) / mass,
        outside=outside,
    )
