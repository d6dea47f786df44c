"""Counter-based random numbers: every draw is a function of (run's key, round, draw number)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt32

from prism_jax.core.lanes import UNROLL, for_each_run, materialize, row_numbers, total

Key = tuple[UInt32[Array, "*run"], UInt32[Array, "*run"]]
_GOLDEN = np.uint32(0x9E3779B9)


@jax.jit
def threefry(key: Key, first: Any, second: Any) -> Key:
    """Threefry-2x32 with 20 rounds (Salmon et al., 2011), the generator that JAX uses.

    JAX's own version is a loop on the CPU, which stops it fusing with the formula it feeds.
    """
    schedule = (*key, key[0] ^ key[1] ^ np.uint32(0x1BD11BDA))
    x, y = key[0] + jnp.uint32(first), key[1] + jnp.uint32(second)
    for i in range(1, 6):
        for turn in (13, 15, 26, 6) if i % 2 else (17, 29, 16, 24):
            x += y
            y = (y << turn | y >> 32 - turn) ^ x
        x, y = x + schedule[i % 3], y + schedule[(i + 1) % 3] + i
    return x, y


def _mix(x: UInt32[Array, "..."]) -> UInt32[Array, "..."]:
    x = (x ^ x >> 16) * np.uint32(0x85EBCA6B)
    x = (x ^ x >> 13) * np.uint32(0xC2B2AE35)
    return x ^ x >> 16


@dataclass
class Noise:
    """One round's random numbers. Each call returns new draws of shape ``[*shape, *run]``.

    Draws are numbered while tracing, so a call inside a ``lax`` loop repeats itself on every
    pass. There, use `fork`.
    """

    secret: Key
    t: Any
    labels: Int[Array, "arm *run"] | None = None
    drawn: int = 0

    @classmethod
    def from_key(cls, key: Array, *runs: int) -> "Noise":
        """Noise for use outside the engine, for one run or an array of them."""
        first, second = jax.random.bits(key, (2, *runs), jnp.uint32)
        return cls((first, second), 0)

    def bits(self, *shape: int) -> UInt32[Array, "*shape_and_run"]:
        """Uniform 32-bit words."""
        return materialize(threefry(self.secret, self.t, self._next_draws(shape))[0])

    def quick_bits(self, *shape: int) -> UInt32[Array, "*shape_and_run"]:
        """Words from two MurmurHash3 finalizers: a quarter of the cost, for breaking ties only."""
        word = materialize(_mix(self.secret[0] + jnp.uint32(self.t) * _GOLDEN) ^ self.secret[1])
        return _mix(word + self._next_draws(shape) * _GOLDEN)

    def uniform(self, *shape: int) -> Float[Array, "*shape_and_run"]:
        """Uniform on [0, 1), in steps of 2^-24."""
        return (self.bits(*shape) >> 8).astype(jnp.int32).astype(jnp.float32) * 2.0**-24

    def fine_uniform(self, *shape: int) -> Float[Array, "*shape_and_run"]:
        """Float64 uniform on (0, 1), at the midpoints of steps of 2^-52. Needs 64-bit mode."""
        high, low = self.bits(2, *shape).astype(jnp.uint64)
        steps = (high << 20 ^ low >> 12).astype(jnp.int64).astype(jnp.float64)
        return materialize((steps + 0.5) * 2.0**-52)

    def normal(self, *shape: int) -> Float[Array, "*shape_and_run"]:
        """Standard normal, by the inverse CDF at the midpoints of `uniform`'s steps."""
        return math.sqrt(2) * lax.erf_inv(2 * self.uniform(*shape) - 1 + 2.0**-24)

    def key(self) -> Array:
        """A new key for any sampler in ``jax.random``."""
        return jax.random.wrap_key_data(jnp.moveaxis(self.bits(2), 0, -1), impl="threefry2x32")

    def fork(self) -> Callable[[Any], "Noise"]:
        """For a ``lax`` loop: a function from the pass number to that pass's own noise."""
        secret = self.bits(), self.bits()
        return lambda i: Noise(secret, i, self.labels)

    def arm_labels(self, n: int) -> Int[Array, "n *run"]:
        """A uniformly random order of at most 64 things, which makes `top_k` exactly symmetric.

        Drawing one costs n^2, so the engine supplies `labels` that last for a block of rounds.
        """
        if self.labels is not None and len(self.labels) == n:
            return self.labels
        words = self.bits(n).view(jnp.int32)
        words = materialize(words & -UNROLL | row_numbers(words))
        return total([(other < words).astype(jnp.int32) for other in words])

    def for_each_run(self, function: Callable[..., Any], *args: Any) -> Any:
        """Map ``function(*args, noise)`` over runs, handing each its own share of this noise."""

        def one_run(secret: Key, labels: Array | None, *args: Any) -> Any:
            noise = Noise(secret, self.t, labels, self.drawn)
            result = function(*args, noise)
            self.drawn = noise.drawn
            return result

        return for_each_run(one_run, self.secret, self.labels, *args)

    def _next_draws(self, shape: tuple[int, ...]) -> UInt32[Array, "..."]:
        first, self.drawn = self.drawn, self.drawn + math.prod(shape)
        draws = jnp.arange(first, self.drawn, dtype=jnp.uint32)
        return draws.reshape((*shape, *[1] * self.secret[0].ndim))
