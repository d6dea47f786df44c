"""The mixed multinomial logit (McFadden and Train, 2000), with users who belong to its groups."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from numpy.typing import ArrayLike, NDArray

from prism_jax.core import Expect, Noise, Outcome, Pull, checks, static, subsets
from prism_jax.core.lanes import locate, materialize, pick, row_numbers
from prism_jax.envs.mnl import choose
from prism_jax.envs.table import Table, from_means, of_all_sets


class MixedMNL(Table):
    """The table gives gaps. Group g has the users from ``firsts[g]``, ``sizes[g]`` of them."""

    pool: int = static()
    weights: Any
    shares: Any
    firsts: Any
    sizes: Any

    @property
    def users(self) -> int:
        return self.pool

    def worst_group(self, arms: ArrayLike) -> NDArray[np.float64]:
        """The expected total reward of the worst-off group when these k arms are shown."""
        sets = subsets.checked("arms", arms, self.n, self.k)
        mass = np.asarray(self.weights)[..., sets].sum(-1).min(-sets.ndim)
        return self.per_set(self.bound, sets)[..., 0] * mass / (1 + mass)

    def sampler(self, instance: Array) -> Pull:
        from_table = super().sampler(instance)
        weights, shares, firsts, sizes, bound = self.per_run(
            instance, self.weights, self.shares, self.firsts, self.sizes, self.bound
        )

        def pull(mask: Array, noise: Noise) -> Outcome:
            group = materialize(jnp.minimum(locate(shares, noise.uniform())[0], len(shares) - 1))
            is_group = row_numbers(shares) == group
            user = pick(firsts, is_group) + jnp.int32(noise.uniform() * pick(sizes, is_group))
            won, _ = choose(jnp.where(mask, pick(weights, is_group[:, None]), 0), 1, noise)
            return Outcome(jnp.where(won, bound, 0), from_table(mask, noise).gap, user)

        return pull

    def expectation(self, instance: Array) -> Expect:
        """Each round brings a new user, so a learner that ignores their ids meets the table."""
        return super().expectation(instance)


def mixed_mnl(
    weights: ArrayLike,
    shares: ArrayLike,
    k: int,
    users: int = 50,
    *,
    bound: float = 1.0,
    labels: Sequence[str] | None = None,
) -> MixedMNL:
    """Each round brings a user from group g with probability ``shares[g]``, who chooses by the MNL
    ``weights[g]`` beside an outside weight of 1. Learners see the user's id, not the group.

    The `users` are split among the groups in proportion to their shares. PRISM need not hold.
    """
    w, share = checks.numbers("weights", weights, ndim=2), checks.numbers("shares", shares, ndim=1)
    checks.each("weights", w, (w >= 0) & (w <= 1e30), "from 0 to 1e30")
    checks.each("shares", share, share > 0, "positive")
    if len(share) != len(w) or abs(share.sum() - 1) > 1e-6:
        raise ValueError(
            f"shares must have one entry for each of the {len(w)} rows of weights and sum to 1, "
            f"but has {len(share)} that sum to {share.sum():g}"
        )
    (n, k), bound, share = checks.sizes(w.shape[1], k), checks.bound(bound), share / share.sum()
    users = checks.integer("users", users, len(w), 2**20)
    # Round the running totals, keeping one user for each group.
    spare = (np.round(users * share.cumsum()) - np.arange(1, len(w) + 1)).clip(0, users - len(w))
    sizes = 1 + np.diff(np.maximum.accumulate(spare), prepend=0).astype(int)

    def q(sets: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.tensordot(bound * share, w[:, sets] / (1 + w[:, sets].sum(-1, keepdims=True)), 1)

    table = from_means(of_all_sets(q, n, k), n, name="mixed_mnl", bound=bound, labels=labels)
    groups = {"weights": w, "shares": share, "firsts": sizes.cumsum() - sizes, "sizes": sizes}
    return MixedMNL(**vars(table), pool=users, **groups)
