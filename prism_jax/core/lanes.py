"""Reductions over the arms of ``[arm, *run]`` arrays, written so that runs fill the SIMD lanes.

XLA's CPU reductions over a leading axis are scalar. These are elementwise formulas over rows,
which also fixes the order of every float sum, whatever the number of runs.
"""

from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata
from jaxtyping import Array, Bool, Float, Int, Num, Shaped

UNROLL = 64  # The most rows that one formula spells out; compile time climbs steeply past it.
GROUP = 8  # Longer arrays are reduced by this factor at a time.

Combine = Callable[[Any, Any], Array]


def _opaque_call(x: Array) -> Array:
    return set_xla_metadata(jax.jit(lax.optimization_barrier)(x), inlineable="false")


@jax.jit
def materialize(x: Array) -> Array:
    """Compute `x` once, where XLA would compute it again inside each formula that reads it.

    Before JAX 0.12 the CPU compiler drops barriers, but it never fuses across a call. On an
    accelerator each barrier costs a kernel launch, which only a run's own integers repay.
    """
    worth_a_launch = x.ndim == 1 and x.dtype == jnp.int32
    elsewhere = lax.optimization_barrier if worth_a_launch else lambda x: x
    return lax.platform_dependent(x, cpu=_opaque_call, default=elsewhere)


def for_each_run(function: Callable[..., Any], *args: Any) -> Any:
    """Map code for a single run over the last axis of every array in `args` and in its result."""
    return jax.vmap(function, in_axes=-1, out_axes=-1)(*args)


def row_numbers(x: Shaped[Array, "row *run"]) -> Int[Array, "row *run"]:
    """Each entry's position along the first axis."""
    return lax.broadcasted_iota(jnp.int32, x.shape, 0)


def grouped(x: Shaped[Array, "row *run"], size: int) -> Shaped[Array, "group size *run"]:
    """Consecutive rows in groups of `size`, the last one topped up with zeros."""
    filler = jnp.zeros((-len(x) % size, *x.shape[1:]), x.dtype)
    return jnp.concatenate([x, filler]).reshape(-1, size, *x.shape[1:])  # jnp.pad is scalar.


def fold_groups(combine: Combine, x: Shaped[Array, "row *run"], size: int) -> Array:
    """Reduce each group of `size` consecutive rows; the last group may be smaller."""
    whole = len(x) - len(x) % size
    groups = materialize(reduce(combine, (x[first:whole:size] for first in range(size))))
    if whole == len(x):
        return groups
    return materialize(jnp.concatenate([groups, materialize(reduce(combine, x[whole:]))[None]]))


def members(
    x: Shaped[Array, "row *run"], groups: Int[Array, "group *run"], size: int, fill: Any
) -> tuple[Array, Int[Array, "member *run"]]:
    """The entries of each run's own `groups` (`fill` past the end), and their rows."""
    place = jnp.arange(size, dtype=jnp.int32).reshape(size, *[1] * (groups.ndim - 1))
    rows = materialize((groups[:, None] * size + place).reshape(-1, *groups.shape[1:]))
    entries = jnp.take_along_axis(x, rows, axis=0, mode="clip")
    return materialize(jnp.where(rows < len(x), entries, fill)), rows


def fold(combine: Combine, x: Shaped[Array, "row *run"] | list[Array]) -> Array:
    """Reduce the first axis with an associative and commutative `combine`."""
    if isinstance(x, list) or len(x) <= UNROLL:
        return reduce(combine, x)
    return fold(combine, fold_groups(combine, x, GROUP))


def total(x: Num[Array, "row *run"] | list[Array]) -> Num[Array, "*run"]:
    """The sum over the first axis."""
    return fold(jnp.add, x)


def any_row(flags: Bool[Array, "row *run"]) -> Bool[Array, "*run"]:
    """Whether any entry along the first axis is set."""
    return materialize(fold(jnp.maximum, flags.astype(jnp.int32))) > 0


def pick(x: Num[Array, "row *run"], one: Bool[Array, "row *run"]) -> Num[Array, "*run"]:
    """The row of `x` where `one` is set, or 0 if it is nowhere set."""
    return materialize(total(jnp.where(one, x, 0)))


def sums_before(x: Int[Array, "row *run"]) -> Int[Array, "row *run"]:
    """For each row, the sum of the rows before it."""
    if len(x) <= 2 * GROUP:
        return total([jnp.where(row_numbers(x) > i, row, 0) for i, row in enumerate(x)])
    groups = materialize(grouped(x, GROUP)).swapaxes(0, 1)
    sums = sums_before(groups) + materialize(sums_before(materialize(total(groups))))
    return sums.swapaxes(0, 1).reshape(-1, *x.shape[1:])[: len(x)]


def take(x: Shaped[Array, "row *run"], rows: Int[Array, "slot *run"]) -> Array:
    """Each run's own `rows` of `x`, whose run axis may have length 1."""
    return materialize(jnp.take_along_axis(x, rows, axis=0, mode="clip"))


def set_rows(before: Int[Array, "row *run"], k: int) -> Int[Array, "k *run"]:
    """The rows of a mask's k set entries, in rising order, from the mask's `sums_before`."""
    place = jnp.arange(k, dtype=jnp.int32).reshape(k, *[1] * (before.ndim - 1))
    if len(before) <= UNROLL:
        return materialize(total((before[:, None] <= place).astype(jnp.int32)) - 1)
    rows = jnp.zeros((k, *before.shape[1:]), jnp.int32)
    for bit in reversed(range((len(before) - 1).bit_length())):  # A binary search.
        trial = materialize(jnp.minimum(rows + (1 << bit), len(before) - 1))
        rows = materialize(jnp.where(take(before, trial) <= place, trial, rows))
    return rows


def locate(
    weights: Float[Array, "row *run"], point: Float[Array, "*run"]
) -> tuple[Int[Array, "*run"], Float[Array, "*run"]]:
    """Lay the weights end to end: the row that `point` falls in, and how far into it.

    A row of weight 0 is never chosen. A point past the end gives a row past the last.
    """
    if len(weights) <= UNROLL:
        ends = list(accumulate(weights))
        row = reduce(jnp.add, [(end <= point).astype(jnp.int32) for end in ends])
        return row, point - reduce(jnp.maximum, [jnp.where(end <= point, end, 0) for end in ends])
    group, point = map(materialize, locate(fold_groups(jnp.add, weights, GROUP), point))
    member, point = locate(members(weights, group[None], GROUP, fill=0)[0], point)
    # Rounding can leave the point just past its group's last member.
    return jnp.where(member < GROUP, group * GROUP + member, len(weights)), point
