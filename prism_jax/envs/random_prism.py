"""Random environments that satisfy PRISM: the paper's Algorithm 2."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prism_jax.core import BINARY, Environment, checks, subsets
from prism_jax.envs.table import from_means

Floats = NDArray[np.float64]
Words = NDArray[np.uint64]


def random_prism(
    n: int,
    k: int,
    seed: int = 0,
    instances: int | None = None,
    rewards: str = "one_winner",
    *,
    bound: float = 1.0,
) -> Environment:
    """A random Q tensor whose best set is arms 0 to k - 1, or a batch of `instances` of them.

    The best set's means are uniform on [0, B/k]. Every other set's are uniform on the same
    range, given that best arms earn at least as much there and that the set is worth no more.
    The paper samples that by plain rejection, which can take 10^8 draws for one set; a tilted
    proposal gives exactly the same distribution. Instance i depends only on `seed` and i.
    """
    rewards, bound = checks.option("rewards", rewards, BINARY), checks.bound(bound)
    n, k = checks.sizes(n, k)
    seed = checks.seed(seed)
    batch = 1 if instances is None else checks.integer("instances", instances, 1, 2**31 - 1)
    count = subsets.count(n, k, batch)

    keys = _split(_split(np.array([seed], np.uint64), 0), np.arange(batch))
    best = _uniform(_split(keys, 0), k)
    means = np.empty((batch, count, k))
    means[:, 0] = best.T
    step = max(2**15 // k, min(k, 256))  # Small enough to stay in cache.
    for first in range(0, batch * (count - 1), step):
        rows = np.arange(first, min(first + step, batch * (count - 1)))
        instance, rank = rows // (count - 1), rows % (count - 1) + 1
        arms = subsets.unrank(rank, n, k).T
        low = np.where(arms < k, best[np.minimum(arms, k - 1), instance], 0)
        room = best[:, instance].sum(0) - low.sum(0)
        extra = _uniform_under(_split(keys[instance], rank), 1 - low, room)
        means[instance, rank] = (low + extra).T
    means *= bound / k
    means = means[0] if instances is None else means
    return from_means(means, n, name="random_prism", rewards=rewards, bound=bound, labels=None)


def _uniform_under(keys: Words, widths: Floats, room: Floats) -> Floats:
    """Points ``x[slot, row]`` uniform on ``0 <= x <= widths`` with ``sum(x) <= room``.

    Propose exponentials truncated to the box, with density proportional to exp(-rate sum(x)),
    and accept with probability exp(-rate (room - sum(x))). Any rate is exact.
    """
    rate = _tilt(widths, room)
    mass = np.expm1(-rate * widths)
    points, left = np.empty_like(widths), np.arange(len(room))
    while len(left):
        keys = _split(keys, len(widths) + 1)
        u = _uniform(keys, len(widths) + 1)
        x = -np.log1p(u[1:] * mass[:, left]) / rate[left]
        spare = room[left] - x.sum(0)
        accepted = (spare >= 0) & (np.log(u[0]) < -rate[left] * spare)
        points[:, left[accepted]] = x[:, accepted]
        left, keys = left[~accepted], keys[~accepted]
    return points


def _tilt(widths: Floats, room: Floats) -> Floats:
    """A rate that puts the proposal's mean sum near `room`, by secants on its reciprocal."""
    rate, untilted = len(widths) / room, 2 / widths.sum(0)
    for _ in range(5):
        x = np.clip(rate * widths, 1e-4, 700)
        mean = ((1 - x / np.expm1(x)) * np.minimum(1 / rate, widths / x)).sum(0)
        rate = np.maximum(rate * (1 / room - untilted) / (1 / mean - untilted), 1e-3)
    return rate


def _split(keys: Words, index: ArrayLike) -> Words:
    """Output `index` of SplitMix64 (Steele, Lea and Flood, 2014) started at each key.

    NumPy's generators are sequential, which would tie each instance to the size of its batch.
    """
    z: Any = keys + (np.atleast_1d(index).astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return z ^ z >> 31


def _uniform(keys: Words, count: int) -> Floats:
    """``[count, key]`` draws from the open interval (0, 1)."""
    return ((_split(keys, np.arange(count)[:, None]) >> 12) + 0.5) * 2.0**-52
