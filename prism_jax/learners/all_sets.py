"""Shared by the learners that score every set of k arms."""

import math
from functools import lru_cache

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int
from numpy.typing import NDArray

from prism_jax.core import Environment, Noise, subsets, top_k
from prism_jax.core.lanes import materialize, pick, row_numbers, total
from prism_jax.core.selection import MAX_SCORES

_MAX_ENTRIES = 2**21


def too_many(env: Environment) -> str | None:
    """The objection to an environment whose sets cannot be enumerated in every round."""
    count = math.comb(env.n, env.k)
    if count <= MAX_SCORES and count * env.k <= _MAX_ENTRIES:
        return None
    return (
        f"scores every set, and n = {env.n:,}, k = {env.k:,} has {subsets.in_words(count)}; its "
        f"limit is {MAX_SCORES:,} sets and {_MAX_ENTRIES:,} arms in all sets together"
    )


@lru_cache(maxsize=4)
def arms_of(n: int, k: int) -> NDArray[np.int32]:
    """``[slot, set]``, with sets in order of rank."""
    return subsets.every(n, k).T.astype(np.int32)


def by_set(x: Float[Array, "arm *run"], k: int) -> Float[Array, "slot set *run"]:
    """The entries of each set's arms."""
    return materialize(x).at[arms_of(len(x), k)].get(mode="clip")


def sums(x: Float[Array, "arm *run"], k: int) -> Float[Array, "set *run"]:
    """Each set's total, without the k times larger array of `by_set`."""
    x = materialize(x)
    return total([x.at[arms].get(mode="clip") for arms in arms_of(len(x), k)])


def mask_of(rank: Int[Array, "*run"], n: int, k: int) -> Bool[Array, "arm *run"]:
    """The set with this rank."""
    arms = materialize(jnp.asarray(arms_of(n, k)).at[:, rank].get(mode="clip"))
    arm = jnp.arange(n, dtype=jnp.int32).reshape(n, *[1] * rank.ndim)
    return total(jnp.int32(arms[:, None] == arm)) > 0


def best(
    scores: Float[Array, "set run"], n: int, k: int, noise: Noise
) -> tuple[Bool[Array, "arm run"], Bool[Array, "set run"]]:
    """The arms of the set with the largest score, and that set marked among all sets.

    Like `top_k`, it breaks ties at random and gives no arms if a score is NaN.
    """
    chosen = top_k(scores, 1, noise)
    place = pick(row_numbers(chosen) + 1, chosen)
    return mask_of(place - 1, n, k) & (place > 0), chosen
