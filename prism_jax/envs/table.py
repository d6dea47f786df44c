"""The general model: a Q tensor with the mean of every arm in every set."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from numpy.typing import ArrayLike, NDArray

from prism_jax.core import BINARY, Environment, Expect, Noise, Outcome, Pull, checks, subsets
from prism_jax.core.environment import arm_names
from prism_jax.core.lanes import locate, materialize, row_numbers, total

_ROUNDING = 1e-9  # How far past its limits a mean may be, as a share of the bound.


class Table(Environment):
    """``means[set, slot]`` and ``gaps[set]``, with sets by rank and slots by rising arm."""

    means: Any
    gaps: Any

    def _largest_mean(self) -> Any:
        return self.means.max((-2, -1))

    def _q(self, sets: NDArray[np.int64]) -> NDArray[np.float64]:
        ranks, slots = subsets.rank(np.sort(sets), self.n), sets.argsort().argsort()
        return np.asarray(self.means)[..., ranks[..., None], slots]

    def sampler(self, instance: Array) -> Pull:
        (bound,) = self.per_run(instance, self.bound)
        look_up = self._reader(instance)

        def pull(mask: Array, noise: Noise) -> Outcome:
            rank, slots = subsets.rank_and_slots(mask, self.k)
            shown, gap = look_up(rank)
            if self.rewards == "one_winner":
                wins = slots == materialize(locate(shown, noise.uniform() * bound)[0])
            else:
                wins = _by_arm(noise.uniform(self.k) * bound < shown, slots)
            return Outcome(jnp.where(mask & wins, bound, 0), gap)

        return pull

    def expectation(self, instance: Array) -> Expect:
        look_up = self._reader(instance)
        return lambda mask, arms: look_up(subsets.rank_and_slots(mask, self.k)[0])

    def _reader(self, instance: Array) -> Callable[[Array], tuple[Array, Array]]:
        """The function from a set's rank to its means and its gap."""
        means, gaps = self.means.ravel(), self.gaps.ravel()
        first_row = instance * self.gaps.shape[-1]

        def look_up(rank: Array) -> tuple[Array, Array]:
            row = materialize(first_row + rank)
            entries = row * self.k + jnp.arange(self.k, dtype=jnp.int32)[:, None]
            shown = materialize(means.at[entries].get(mode="clip"))
            return shown, materialize(gaps.at[row].get(mode="clip"))

        return look_up


def _by_arm(wins: Array, slots: Array) -> Array:
    """Each arm's slot's outcome. A shift of one packed word is much faster than a gather."""
    if len(wins) > 31:
        return jnp.take_along_axis(wins, slots, axis=0, mode="clip")
    return materialize(total(wins.astype(jnp.int32) << row_numbers(wins))) >> slots & 1 == 1


def all_sets(n: int, k: int) -> Iterator[NDArray[np.int64]]:
    """Every set in order of rank, a bounded number at a time."""
    count, step = subsets.count(n, k), max(2**17 // k, min(k, 256))
    for first in range(0, count, step):
        yield subsets.unrank(np.arange(first, min(first + step, count)), n, k)


def from_means(
    means: NDArray[np.float64],
    n: int,
    *,
    name: str,
    bound: float,
    labels: Sequence[str] | None,
    rewards: str = "one_winner",
    precision: float = 0.0,
) -> Table:
    """A table from ``means[..., set, slot]``, which it takes over and checks.

    `precision` is the relative rounding error that they arrived with.
    """
    k = means.shape[-1]
    rounding = 4 * k * np.finfo(float).eps + 2 * precision
    slack = (_ROUNDING + rounding) * bound
    totals = means.sum(-1)

    def refuse(bad: Any, rule: str) -> None:
        if bad.any():
            where = np.unravel_index(bad.argmax(), bad.shape)
            arms = subsets.unrank(np.array(where[-1:]), n, k)[0]
            raise ValueError(f"{rule}, but set {arms.tolist()} has means {means[where].tolist()}")

    in_range = ((means >= -slack) & (means <= bound + slack)).all(-1)
    refuse(~in_range, f"means must be from 0 to bound = {bound:g}")
    if rewards == "one_winner":
        refuse(
            totals > bound + slack,
            f'unless rewards="independent", a set\'s means must sum to at most bound = {bound:g}',
        )
    value = totals.max(-1)
    gaps = value[..., None] - totals
    # Sets that differ only by the rounding of their sums are tied.
    gaps[gaps <= rounding * value[..., None]] = 0
    return Table(
        n=n,
        k=k,
        rewards=rewards,
        name=name,
        labels=arm_names(labels, n),
        bound=np.full(value.shape, bound)[()],
        value=value,
        gap=gaps.min(-1, where=gaps > 0, initial=np.inf),
        means=np.clip(means, 0, bound, out=means),
        gaps=gaps,
    )


def of_all_sets(q: Callable[[NDArray[np.int64]], NDArray[np.float64]], n: int, k: int) -> Any:
    """``means[set, slot]`` from a function of many sets at once."""
    return np.concatenate([q(sets) for sets in all_sets(n, k)])


def tabulate(env: Environment) -> Table:
    """The same single environment, with binary rewards, as a Q tensor."""
    if type(env) is Table:
        return env
    means = of_all_sets(env.q, env.n, env.k)
    return from_means(
        means, env.n, name=env.name, rewards=env.rewards, bound=env.bound, labels=env.labels
    )


def from_table(
    sets: ArrayLike,
    q: ArrayLike,
    rewards: str = "one_winner",
    *,
    bound: float = 1.0,
    labels: Sequence[str] | None = None,
) -> Environment:
    """``q[row, slot]`` is the mean reward of arm ``sets[row, slot]`` when that row is shown.

    Every set of k out of the arms 0 to n - 1 appears once; rows and slots may be in any order.
    With `rewards` "one_winner" at most one arm earns `bound`; with "independent" each may.
    """
    rewards, bound = checks.option("rewards", rewards, BINARY), checks.bound(bound)
    arms, given, q = checks.numbers("sets", sets, ndim=2), q, checks.numbers("q", q, ndim=2)
    if arms.shape != q.shape or not q.size:
        raise ValueError(
            f"sets and q must have the same non-empty shape, not {arms.shape} and {q.shape}"
        )
    members = subsets.checked("sets", arms, checks.MAX_ARMS, q.shape[1])
    n, k = checks.sizes(members.max() + 1, q.shape[1])
    count = subsets.count(n, k)
    ranks = subsets.rank(np.sort(members), n)
    listed = np.bincount(ranks, minlength=count)
    for wrong, fault in (listed > 1, "repeated"), (listed == 0, "missing"):
        if wrong.any():
            raise ValueError(
                f"sets must list every set of {k} out of the arms 0 to {n - 1} once, but "
                f"{subsets.unrank(np.flatnonzero(wrong)[:1], n, k)[0].tolist()} is {fault}"
            )
    means = np.empty_like(q)
    means[ranks] = np.take_along_axis(q, members.argsort(), axis=1)
    return from_means(
        means,
        n,
        name="table",
        rewards=rewards,
        bound=bound,
        labels=labels,
        precision=checks.precision(given),
    )


def from_function(
    q: Callable[[NDArray[np.int64]], ArrayLike],
    n: int,
    k: int,
    rewards: str = "one_winner",
    *,
    bound: float = 1.0,
    labels: Sequence[str] | None = None,
) -> Environment:
    """Tabulate ``q(arms)``, which maps an array of k rising arms to their k mean rewards."""
    if not callable(q):
        raise TypeError(f"q must be a function from k arms to k means, not a {type(q).__name__}")
    rewards, bound = checks.option("rewards", rewards, BINARY), checks.bound(bound)
    n, k = checks.sizes(n, k)
    labels = arm_names(labels, n)
    means, by_dtype = np.empty((subsets.count(n, k), k)), {}
    for row, arms in zip(means, (arms for sets in all_sets(n, k) for arms in sets)):
        result = np.asarray(q(arms))
        if result.shape != (k,) or result.dtype.kind not in "biuf":
            raise ValueError(f"q must return k = {k} means, but q({arms.tolist()}) is {result!r}")
        row[:] = by_dtype[result.dtype] = result
    return from_means(
        means,
        n,
        name="function",
        rewards=rewards,
        bound=bound,
        labels=labels,
        precision=checks.precision(*by_dtype.values()),
    )
