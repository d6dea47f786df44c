"""The k largest scores, with ties broken at random."""

from collections.abc import Iterator

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from prism_jax.core import checks
from prism_jax.core.lanes import UNROLL, fold, fold_groups, materialize, members, row_numbers, total
from prism_jax.core.noise import Noise

_TIE_BITS = UNROLL.bit_length() - 1  # The low bits of a score give way to a random order.
TIE_TOLERANCE = 2.0 ** (_TIE_BITS - 23)
MAX_SCORES = 2**18  # Past this, a key has too few bits left to give each a place in the order.
_LOWEST, _HIGHEST = np.int32(-(2**31)), np.int32(2**31 - 1)
_NAN = 0x7FC00000
_FAN = 4  # Arms to a group when a long array is narrowed down.


def top_k(score: Float[Array, "arm *run"], k: int, noise: Noise) -> Bool[Array, "arm *run"]:
    """A mask of the k arms with the largest scores, ties broken afresh from `noise`.

    Scores are compared as float32, negatives and infinities included. Two that differ by more
    than `TIE_TOLERANCE` (7.6e-6) of their size are always ordered; closer ones may tie. A run
    with a NaN score gets an empty mask, which the engine reports.
    """
    level = _ordered_bits(score)
    k = checks.integer("k", k, 1, checks.integer("the number of scores", len(level), 1, MAX_SCORES))
    if len(level) <= UNROLL:
        keys = materialize(level | _shuffle(noise.arm_labels(len(level)), _TIE_BITS, noise))
        highest, bar = _first_and_kth(keys, k)
    else:
        highest, keys = _keys_near_the_bar(materialize(level), k, noise)
        _, bar = _first_and_kth(keys, k)
    return keys >= materialize(jnp.where(highest >= _NAN, _HIGHEST, bar))


def _ordered_bits(score: Float[Array, "arm *run"]) -> Int[Array, "arm *run"]:
    """Integers in the order of the scores, with the tie bits clear and -0 equal to 0."""
    score = jnp.asarray(score, jnp.float32)
    size = jnp.minimum(score.view(jnp.int32) & (_HIGHEST & -UNROLL), _NAN)
    return jnp.where(score < 0, -size, size)


def _shuffle(label: Int[Array, "arm *run"], bits: int, noise: Noise) -> Int[Array, "arm *run"]:
    """A random bijection of `bits`-bit labels: two affine maps with a xorshift between them."""
    words = noise.quick_bits(4).view(jnp.int32)
    odd, other_odd, offset, other_offset = materialize(words | (row_numbers(words) < 2))
    label = (label * odd + offset) & (1 << bits) - 1
    return ((label ^ label >> bits // 2) * other_odd + other_offset) & (1 << bits) - 1


def _keys_near_the_bar(level: Int[Array, "arm *run"], k: int, noise: Noise) -> tuple[Array, Array]:
    """The highest level, and distinct keys with the same top k, for too many arms to label.

    A coarse first pass finds the k-th score's leading bits. Only arms that share them need the
    remaining bits of their score, which leaves room for the random order.
    """
    arm, arm_bits = row_numbers(level), (len(level) - 1).bit_length()
    highest, floor = (
        x & -(1 << arm_bits) for x in _first_and_kth(level & -(1 << arm_bits) | arm, k)
    )
    fine_bits = arm_bits - _TIE_BITS
    fine = jnp.clip((level >> _TIE_BITS) - materialize(floor >> _TIE_BITS), -1, 1 << fine_bits)
    order_bits = 30 - fine_bits
    return highest, materialize(fine << order_bits | _shuffle(arm, order_bits, noise))


def _first_and_kth(keys: Int[Array, "arm *run"], k: int) -> tuple[Array, Array]:
    """The largest and the k-th largest of distinct keys."""
    if len(keys) <= UNROLL:
        rows = list(keys)
        for i, j in _sorting_network(len(keys)):  # XLA drops the comparisons that go unused.
            rows[i], rows[j] = lax.max(rows[i], rows[j]), lax.min(rows[i], rows[j])
        return rows[0], rows[k - 1]
    if k <= 32:
        largest = _largest(_contenders(keys, k)[0], k)
        return largest[0], largest[-1]
    if (from_bottom := len(keys) - k + 1) <= 32:
        return fold(jnp.maximum, keys), ~_first_and_kth(~keys, from_bottom)[1]

    def next_bit(i: Array, bar: Array) -> Array:
        trial = bar ^ 1 << 31 - i
        return jnp.where(total((keys >= trial).astype(jnp.int32)) >= k, trial, bar)

    bar = lax.fori_loop(np.int32(0), np.int32(32), next_bit, jnp.full(keys.shape[1:], _LOWEST))
    return fold(jnp.maximum, keys), bar


def _largest(keys: Int[Array, "arm *run"], k: int) -> Int[Array, "k *run"]:
    """The k largest of distinct keys, one pass for each."""

    def next_below(bar: Array, _: None) -> tuple[Array, Array]:
        # As unsigned distances, keys at or above the bar wrap round to the far end.
        bar -= 1 + fold(jnp.minimum, (bar - 1 - keys).view(jnp.uint32)).view(jnp.int32)
        return bar, bar

    return lax.scan(next_below, jnp.full(keys.shape[1:], _HIGHEST), None, k)[1]


def _contenders(keys: Int[Array, "arm *run"], k: int) -> tuple[Array, Array]:
    """A few keys that include the k largest, and their rows.

    Those k all lie in the k groups with the largest maxima, which are found in the same way.
    """
    if len(keys) <= 24 * k:  # Fewer are quicker to search than to gather from.
        return keys, row_numbers(keys)
    heads, groups = _contenders(fold_groups(jnp.maximum, keys, _FAN), k)

    def group_of(head: Array) -> Array:
        return fold(jnp.maximum, jnp.where(heads == head, groups, 0))

    return members(keys, lax.map(group_of, _largest(heads, k)), _FAN, fill=_LOWEST)


def _sorting_network(n: int) -> Iterator[tuple[int, int]]:
    """The comparisons of Batcher's odd-even merge sort (1968)."""
    for merged in (2**i for i in range((n - 1).bit_length())):
        for apart in (merged >> i for i in range(merged.bit_length())):
            for first in range(apart % merged, n - apart, 2 * apart):
                for i in range(first, min(first + apart, n - apart)):
                    if i // (2 * merged) == (i + apart) // (2 * merged):
                        yield i, i + apart
