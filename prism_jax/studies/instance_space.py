"""Coordinates for the Q tensors that satisfy PRISM with a given gap or more."""

import numpy as np

from prism_jax.core import BINARY, Environment, checks, subsets
from prism_jax.envs import flat_gap, table
from prism_jax.studies.statistics import Floats

_CEILING = 1 - 1e-6  # Of B. The MNL learners refuse a set that is sure to have a winner.
_OWN, _COMMON = 0.075, 0.25  # How far one unit of each kind of coordinate moves a share.


class InstanceSpace:
    """Maps every vector of `size` numbers to such a tensor, and some vector to each of them.

    The best set is arms 0 to k - 1. Every mean starts at its floor: `gap` in the best set, and
    elsewhere the arm's mean in the best set, or 0 if it is not there. It rises some share of the
    way to B. A set's rises then shrink in proportion if its total would pass its limit: the best
    value less `gap`, or B for a best set with one winner.

    A share is the sum of two coordinates, clipped so that the edges can be reached. One is its
    own. The other is common to the best arms, or the others, of all sets with as many outsiders,
    which lets a search move sets that the learner has yet to play.
    """

    def __init__(self, n: int, k: int, gap: float, rewards: str, bound: float) -> None:
        (self.n, self.k), self.bound = checks.sizes(n, k), checks.bound(bound)
        self.rewards = checks.option("rewards", rewards, BINARY)
        self._best_limit = _CEILING * self.bound * (1 if rewards == "one_winner" else self.k)
        # Swapping out a best arm cannot cost more than that arm earns.
        widest = self.bound / (self.k if rewards == "one_winner" else 1)
        name = f"gap (with {rewards} rewards, k = {self.k} and bound = {self.bound:g})"
        self.gap = checks.number(name, gap, 1e-9 * self.bound, widest)
        self.sets = subsets.every(self.n, self.k)
        is_best = self.sets < self.k
        self._kinds = 2 * is_best.sum(1, keepdims=True) + is_best
        self.size = self.sets.size + 2 * (self.k + 1)

    def starts(self, count: int, rng: np.random.Generator) -> Floats:
        """Random points whose common shares are a Latin hypercube that reaches past 0 and 1.

        Rewards vary least at the edges, and searches from the middle miss the peaks there.
        """
        own = rng.normal(size=(count, self.sets.size))
        strata = rng.random((count, self.size - self.sets.size)).argsort(0)
        shares = 1.5 * (strata + rng.random(strata.shape)) / count - 0.25
        return np.hstack([own, (shares - 0.5) / _COMMON])

    def at(self, point: Floats) -> Environment:
        """The environment at a point, or the batch at ``point[instance, coordinate]``."""
        own, common = np.split(np.asarray(point, float), [self.sets.size], axis=-1)
        own = own.reshape(*own.shape[:-1], *self.sets.shape)
        shares = np.clip(0.5 + _OWN * own + _COMMON * common[..., self._kinds], 0, 1)
        best = self._raised(self.gap, shares[..., 0, :], self._best_limit)
        floor = np.where(self.sets < self.k, best[..., self.sets.clip(max=self.k - 1)], 0)
        means = self._raised(floor, shares, best.sum(-1)[..., None, None] - self.gap)
        means[..., 0, :] = best
        return self._table(means, "hard_instance")

    def flat(self) -> Environment:
        """`envs.flat_gap` at its default level, or the nearest that the rewards and gap allow."""
        level = max(min(self.bound / 2, self._best_limit / self.k), self.gap)
        env = flat_gap(self.n, self.k, self.gap, level=level, bound=self.bound)
        return env if env.rewards == self.rewards else self._table(env.q(self.sets), env.name)

    def _raised(self, floor: Floats | float, shares: Floats, limit: Floats | float) -> Floats:
        floor = np.broadcast_to(floor, shares.shape)
        rises = shares * np.maximum(_CEILING * self.bound - floor, 0)
        room, wanted = limit - floor.sum(-1, keepdims=True), rises.sum(-1, keepdims=True)
        return floor + rises * (room.clip(0, wanted) / np.maximum(wanted, 1e-200))

    def _table(self, means: Floats, name: str) -> Environment:
        return table.from_means(
            means, self.n, name=name, bound=self.bound, labels=None, rewards=self.rewards
        )
