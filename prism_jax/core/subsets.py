"""Sets of k out of n arms, numbered in colexicographic order.

The rank of a_0 < a_1 < ... is the sum of C(a_j, j + 1).
"""

import math
from functools import lru_cache
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int
from numpy.typing import NDArray

from prism_jax.core import checks
from prism_jax.core.lanes import grouped, materialize, row_numbers, sums_before, total


def in_words(number: int) -> str:
    """A count for a message, however large."""
    return f"{number:,}" if number < 10**18 else f"about 10^{math.log10(number):.0f}"


def count(n: int, k: int, instances: int = 1) -> int:
    """The number of sets, if a table of their means is within the limit."""
    sets = math.comb(n, k)
    entries = instances * sets * k
    if entries > checks.MAX_TABLE_ENTRIES:
        batch = f" and {instances:,} instances" if instances > 1 else ""
        raise ValueError(
            f"a Q tensor for n = {n:,}, k = {k:,}{batch} has {in_words(entries)} entries, "
            "past the limit of 2^28; use a smaller problem or a closed form such as envs.mnl"
        )
    return sets


def checked(name: str, value: Any, n: int, k: int) -> NDArray[np.int64]:
    """An array whose last axis holds k distinct arms."""
    sets = checks.numbers(name, sorted(value) if isinstance(value, set | frozenset) else value)
    if sets.shape[-1:] != (k,):
        raise ValueError(f"{name} must list k = {k} arms for each set, but has shape {sets.shape}")
    is_arm = (sets >= 0) & (sets < n) & (sets == np.floor(sets))
    checks.each(name, sets, is_arm, f"whole numbers from 0 to {n - 1}")
    arms = sets.astype(np.int64)
    repeats = (np.diff(np.sort(arms), axis=-1) == 0).any(-1)
    if repeats.any():
        raise ValueError(f"{name} must not repeat an arm, as {arms[repeats][0].tolist()} does")
    return arms


def _terms(n: int, k: int) -> NDArray[np.int64]:
    """``[j, skipped]``: C(j + skipped, j + 1), the term of an arm in slot j."""
    terms = np.empty((k, n - k + 1), np.int64)
    terms[0] = np.arange(n - k + 1)
    for j in range(1, k):
        terms[j] = terms[j - 1].cumsum()
    return terms


def rank(sets: NDArray[np.int64], n: int) -> NDArray[np.int64]:
    """The ranks of sets whose arms rise along the last axis."""
    slots = np.arange(sets.shape[-1])
    return _terms(n, len(slots))[slots, sets - slots].sum(-1)


def unrank(ranks: NDArray[np.int64], n: int, k: int) -> NDArray[np.int64]:
    """The sets with these ranks, ``[set, slot]``."""
    sets, terms = np.empty((len(ranks), k), np.int64), _terms(n, k)
    for j in reversed(range(k)):
        skipped = terms[j].searchsorted(ranks, side="right") - 1
        sets[:, j], ranks = j + skipped, ranks - terms[j, skipped]
    return sets


def every(n: int, k: int) -> NDArray[np.int64]:
    """All sets in order of rank, ``[set, slot]``."""
    return unrank(np.arange(count(n, k)), n, k)


@lru_cache(maxsize=8)
def _word_terms(n: int, k: int, width: int) -> NDArray[np.int32]:
    """``[word, state, bits]``: the terms of `width` consecutive arms, summed for every pattern.

    `state` counts the earlier arms that are shown, or those that are not if that is fewer.
    """
    terms = _terms(n, k)
    first, state, bits = np.ogrid[0:n:width, 0 : min(k, n - k) + 1, 0 : 2**width]
    before, sums = state if 2 * k <= n else first - state, np.int64(0)
    for i in range(width):
        slot = np.clip(before + np.bitwise_count(bits & 2**i - 1), 0, k - 1)
        sums = sums + (bits >> i & 1) * terms[slot, np.clip(first + i - slot, 0, n - k)]
    return np.asarray(sums).astype(np.int32)


def rank_and_slots(
    mask: Bool[Array, "arm run"], k: int
) -> tuple[Int[Array, "run"], Int[Array, "arm run"]]:
    """The rank of each run's set, and how many shown arms come before each arm.

    Gathers are the slow part, so the mask is packed into short words with one look-up each.
    """
    n = len(mask)
    width = math.ceil(n / math.ceil(n / 10)) if n <= 1000 else 6
    flags = grouped(mask, width).astype(jnp.int32)
    words = materialize(total([flags[:, i] << i for i in range(width)]))
    before = materialize(sums_before(lax.population_count(words)))

    table, word = _word_terms(n, k, width), row_numbers(words)
    state = before if 2 * k <= n else word * width - before
    entry = (word * table.shape[1] + state << width) + words
    ranks = total(materialize(jnp.asarray(table.ravel()).at[entry].get(mode="clip")))

    earlier = (1 << jnp.arange(width, dtype=jnp.int32)[:, None]) - 1
    slots = before[:, None] + lax.population_count(words[:, None] & earlier)
    return materialize(ranks), slots.reshape(-1, mask.shape[1])[:n]
