"""Our family for scaling studies: every set but the best has the same gap."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from numpy.typing import NDArray

from prism_jax.core import Environment, Expect, Noise, Outcome, Pull, checks
from prism_jax.core.environment import arm_names
from prism_jax.core.lanes import materialize, row_numbers, total
from prism_jax.envs.independent import toss


def _means(
    xp: Any, outsiders: Any, k: int, level: Any, lead: Any, violation: Any
) -> tuple[Any, Any]:
    """The mean of a best arm and of any other, in a set with so many outsiders."""
    shared = (violation * (k - outsiders) - lead) / xp.maximum(outsiders, 1)
    return level - violation * (outsiders > 0), level + shared


class FlatGap(Environment):
    """`lead` is the gap asked for, and `peak` the largest mean in any set."""

    level: Any
    lead: Any
    violation: Any
    peak: Any

    def _largest_mean(self) -> Any:
        return self.peak

    def _q(self, sets: NDArray[np.int64]) -> NDArray[np.float64]:
        dials = (self.per_set(x, sets) for x in (self.level, self.lead, self.violation))
        outsiders = (sets >= self.k).sum(-1, keepdims=True)
        return np.where(sets < self.k, *_means(np, outsiders, self.k, *dials))

    def sampler(self, instance: Array) -> Pull:
        expect, (bound,) = self.expectation(instance), self.per_run(instance, self.bound)

        def pull(mask: Array, noise: Noise) -> Outcome:
            means, gap = expect(mask, row_numbers(mask))
            return Outcome(toss(mask, means, bound, noise), gap)

        return pull

    def expectation(self, instance: Array) -> Expect:
        level, lead, violation = self.per_run(instance, self.level, self.lead, self.violation)

        def expect(mask: Array, arms: Array) -> tuple[Array, Array]:
            outsiders = materialize(self.k - total(jnp.int32(mask[: self.k])))
            best, other = map(materialize, _means(jnp, outsiders, self.k, level, lead, violation))
            return jnp.where(arms < self.k, best, other), jnp.where(outsiders > 0, lead, 0)

        return expect


def flat_gap(
    n: int,
    k: int,
    gap: float,
    violation: float = 0.0,
    level: float | None = None,
    *,
    bound: float = 1.0,
) -> Environment:
    """Arms 0 to k - 1 earn `level` (B/2 by default); a set's j other arms earn ``level - gap / j``.

    Rewards are independent, and PRISM holds. With `violation` d it fails by d: in every other set
    each best arm earns d less and the outsiders share that, so no gap changes.
    """
    (n, k), bound = checks.sizes(n, k), checks.bound(bound)
    level = bound / 2 if level is None else checks.number("level", level, 0, bound)
    gap = checks.number("gap", gap, 1e-12 * bound)
    violation = checks.number("violation", violation, 0)
    outsiders = np.arange(min(k, n - k) + 1)
    best, other = _means(np, outsiders, k, level, gap, violation)
    means = np.append(best[outsiders < k], other[1:])
    if means.min() < -1e-9 * bound or means.max() > (1 + 1e-9) * bound:
        raise ValueError(
            f"gap = {gap:g} and violation = {violation:g} give means from {means.min():g} to "
            f"{means.max():g} at k = {k}, outside 0 to bound = {bound:g}; make them smaller"
        )
    return FlatGap(
        n=n,
        k=k,
        rewards="independent",
        name="flat_gap",
        labels=arm_names(None, n),
        bound=bound,
        value=k * level,
        gap=gap if k < n else math.inf,
        level=level,
        lead=gap,
        violation=violation,
        peak=means.max(),
    )
