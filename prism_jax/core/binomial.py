"""Exact binomial and multinomial draws for up to 10^13 trials. They need 64-bit mode.

An attempt is an elementwise formula, so runs fill the SIMD lanes. Each run works through its own
slots, and a rejection holds up no other run's next slot.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from prism_jax.core.lanes import UNROLL, grouped, materialize, row_numbers, take
from prism_jax.core.noise import Noise

_LARGE_MEAN = 10  # From here, the rejection method's envelope holds.
_TERMS = 46  # With a smaller mean, more successes than this have probability below 2^-53.
_USUAL_TERMS = 18  # These are tried first, and are nearly always enough.
_ATTEMPTS = 2**16  # The noise set aside for a group of slots, which uses a hundred or so.
_REJECTED = -1.0

BySlot = Float[Array, "slot run"]


def binomial(trials: Float[Array, "run"], chances: BySlot, noise: Noise) -> BySlot:
    """Each slot's successes in `trials` tosses of its own coin."""
    return _draw(trials, chances, noise, exclusive=False)


def multinomial(trials: Float[Array, "run"], chances: BySlot, noise: Noise) -> BySlot:
    """How many of `trials` fall to each slot. What `chances` leave of 1 falls to none."""
    return _draw(trials, chances, noise, exclusive=True)


def _draw(trials: Array, chances: BySlot, noise: Noise, exclusive: bool) -> BySlot:
    attempts, groups = noise.fork(), math.ceil(len(chances) / UNROLL)

    def draw_group(carry: tuple[Any, ...], chances: BySlot) -> Any:
        first, trials, rest = carry
        *_, trials, rest, counts = _in_turn(first, trials, rest, chances, attempts, exclusive)
        return (first + _ATTEMPTS, trials, rest), counts

    start = jnp.int32(0), trials, jnp.ones_like(trials)
    _, counts = lax.scan(draw_group, start, grouped(chances, math.ceil(len(chances) / groups)))
    return counts.reshape(-1, len(trials))[: len(chances)]


def _in_turn(
    first: Array,
    trials: Array,
    rest: Array,
    chances: BySlot,
    attempts: Callable[[Array], Noise],
    exclusive: bool,
) -> Any:
    """Draw for a few slots, since each attempt touches them all. `rest` is the chance unspent."""
    slots = len(chances)

    def next_attempt(carry: tuple[Any, ...]) -> Any:
        i, slot, trials, rest, counts = carry
        chance = take(chances, slot[None])[0]
        given = jnp.where(chance > 0, chance / jnp.maximum(rest, chance), 0)
        count = attempt(trials, given if exclusive else chance, *attempts(i).fine_uniform(2))
        counts = jnp.where(row_numbers(counts) == slot, count, counts)
        accepted = (count != _REJECTED) & (slot < slots)
        if exclusive:
            trials, rest = trials - accepted * count, rest - accepted * chance
        return i + 1, jnp.where(trials > 0, slot + accepted, slots), trials, rest, counts

    start = first, jnp.zeros(trials.shape, jnp.int32), trials, rest, jnp.zeros_like(chances)
    return lax.while_loop(lambda carry: (carry[1] < slots).any(), next_attempt, start)


def attempt(n: Array, chance: Array, u: Array, v: Array) -> Array:
    """A Binomial(n, chance) draw from two uniforms on (0, 1), or -1 if they are rejected."""
    p = materialize(jnp.clip(jnp.minimum(chance, 1 - chance), 0))
    odds = materialize(p / (1 - p))
    is_large = n * p >= _LARGE_MEAN
    small = _if_any(~is_large, lambda: _by_inversion(n, jnp.where(is_large, 0, p), odds, u), n)
    rarer = _if_any(is_large, lambda: _by_rejection(n, p, odds, u, v), small)
    return materialize(jnp.where((chance > 0.5) & (rarer >= 0), n - rarer, rarer))


def _if_any(wanted: Array, compute: Callable[[], Array], otherwise: Array) -> Array:
    """``where(wanted, compute(), otherwise)``, which computes nothing if no run wants it."""
    return lax.cond(
        wanted.any(), lambda: jnp.where(wanted, compute(), otherwise), lambda: otherwise
    )


def _by_inversion(n: Array, p: Array, odds: Array, u: Array) -> Array:
    """How many values of the distribution function lie below u."""
    first = materialize(jnp.exp(n * _log_ratio(1 - p, jnp.ones_like(p), -p)))

    def count_to(terms: int) -> Array:
        count, left, mass = jnp.zeros_like(n), u, first
        for j in range(1, terms + 1):
            left -= mass
            count = jnp.where(left > 0, j, count)
            mass *= (n + 1) * odds * (1 / j) - odds
        return materialize(jnp.minimum(count, n))

    count = count_to(_USUAL_TERMS)
    return _if_any(count == _USUAL_TERMS, lambda: count_to(_TERMS), count)


def _by_rejection(n: Array, p: Array, odds: Array, u: Array, v: Array) -> Array:
    """Transformed rejection, algorithm BTRS of Hoermann (1993), for p <= 1/2.

    Its squeeze would save no time in a lane. The log of P(x) / P(mode) is arranged so that its
    rounding error grows with x - mode and not with n.
    """
    spread = materialize(jnp.sqrt(n * p * (1 - p)))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    edge = jnp.minimum(u, 1 - u)
    x = materialize(jnp.floor((2 * a / edge + b) * (u - 0.5) + n * p + 0.5))
    mode = materialize(jnp.floor((n + 1) * p))
    height = _log_ratio(v * (2.83 * b + 5.1) * spread * edge**2, b * (a + b * edge**2))
    limit = (
        (mode + 0.5) * _log_ratio(mode + 1, x + 1)
        + (n - mode + 0.5) * _log_ratio(n - mode + 1, n - x + 1)
        + (x - mode) * _log_ratio(odds * (n - x + 1), x + 1)
    )
    limit += _stirling_series(mode) + _stirling_series(n - mode)
    limit -= _stirling_error(x) + _stirling_error(n - x)
    return materialize(jnp.where((x >= 0) & (x <= n) & (height <= limit), x, _REJECTED))


def _log_ratio(top: Array, bottom: Array, difference: Array | None = None) -> Array:
    """log(top / bottom), as accurate near 0 as their `difference` is. XLA's float64 log is scalar.

    A power of two brings the ratio near 1, where its log is 2 atanh((ratio - 1) / (ratio + 1)).
    """
    power = top.view(jnp.int64) - bottom.view(jnp.int64) + 2**51 >> 52
    near = (bottom.view(jnp.int64) + (power << 52)).view(jnp.float64)
    apart = top - near if difference is None else jnp.where(power == 0, difference, top - near)
    s = materialize(apart / (top + near))
    return power * math.log(2) + s * _polynomial([2 / j for j in range(1, 23, 2)], s * s)


def _stirling_series(x: Array) -> Array:
    """log x! less ``(x + 1/2) log(x + 1) - (x + 1) + log(2 pi) / 2``, for x >= 10."""
    z = materialize(1 / (x + 1))
    return z * _polynomial([1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188], z * z)


def _stirling_error(x: Array) -> Array:
    """The same for any whole x."""
    error = _stirling_series(x)
    for j in range(_LARGE_MEAN):
        rough = (j + 0.5) * math.log(j + 1) - (j + 1) + math.log(2 * math.pi) / 2
        error = jnp.where(x == j, math.lgamma(j + 1) - rough, error)
    return error


def _polynomial(coefficients: list[Any], x: Array) -> Any:
    """Lowest power first. ``jnp.polyval`` is a loop."""
    return reduce(lambda value, c: value * x + c, coefficients[-2::-1], coefficients[-1])
