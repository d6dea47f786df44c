"""What to simulate, which runs of it, and how far they have come: all plain host data."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from prism_jax.core import Environment, Learner, Recorder

Arrays = dict[str, NDArray[Any]]
Tick = Callable[[int], None]
"""Is told how many more rounds were played, over all runs. It raises if the work should stop."""


class Task(NamedTuple):
    """One learner on one environment or batch, already checked.

    If it `has_variants`, the learner's parameters lead with an axis of alternative settings.
    """

    env: Environment
    learner: Learner
    name: str
    recorders: dict[str, Recorder]
    stops: NDArray[np.int64]
    seed: int
    method: str
    has_variants: bool = False

    @property
    def horizon(self) -> int:
        return int(self.stops[-1])

    @property
    def seed_words(self) -> NDArray[np.uint32]:
        return np.array(divmod(self.seed, 2**32), np.uint32)


class Lanes(NamedTuple):
    """Runs side by side. `instance` and `run` fix each one's noise; `row` picks its member of the
    environment's batch and `variant` its learner's parameters.
    """

    instance: NDArray[np.int32]
    run: NDArray[np.int32]
    row: NDArray[np.int32]
    variant: NDArray[np.int32]

    @classmethod
    def numbered(cls, numbers: NDArray[np.int64], runs: int) -> "Lanes":
        """Lanes by their place in a result with so many `runs` of each instance."""
        instance, run = (x.astype(np.int32) for x in np.divmod(numbers, runs))
        return cls(instance, run, instance, np.zeros_like(run))

    def padded(self, width: int) -> "Lanes":
        """Spare lanes repeat the last run, so they cannot fail on their own."""
        return Lanes(*(_padded(x, width) for x in self))


class Progress(NamedTuple):
    """Some runs, from which any process can carry on to the same bits.

    `arrays[name][lane, ...]` is filled as far as they have come, and `played` counts the rounds
    of them all. `state` is from `pack`, or empty once they are finished.
    """

    arrays: Arrays
    played: int
    state: NDArray[np.uint8] = np.zeros(0, np.uint8)

    @property
    def finished(self) -> bool:
        return not self.state.size


class RunFault(ValueError):
    """A learner broke its contract in the run of this `lane`."""

    def __init__(self, message: str, lane: Any = 0) -> None:
        super().__init__(message)
        self.lane = int(lane)


def pack(state: Any, lanes: int) -> NDArray[np.uint8]:
    """The first `lanes` runs of a pytree of ``[..., run]`` arrays and scalars, as bytes."""
    parts = (x[..., :lanes] if x.ndim else x for x in map(_plain, jax.tree.leaves(state)))
    return np.frombuffer(b"".join(part.tobytes() for part in parts), np.uint8)


def unpack(packed: NDArray[np.uint8], like: Any, lanes: int) -> Any:
    """Undo `pack`, given a state of the same form, whose width may be another."""
    offset = 0

    def restore(leaf: Any) -> Any:
        nonlocal offset
        form = _plain(leaf)
        part = form[..., :lanes] if form.ndim else form
        x = np.frombuffer(packed.data, part.dtype, part.size, offset).reshape(part.shape)
        offset += part.nbytes
        x = _padded(x, form.shape[-1]) if form.ndim else x.copy()
        if _is_key(leaf):
            words = jnp.moveaxis(x, 0, -1)
            return jax.random.wrap_key_data(words, impl=jax.random.key_impl(leaf))
        return jax.device_put(x, leaf.sharding)

    return jax.tree.map(restore, like)


def _padded(x: NDArray[Any], width: int) -> NDArray[Any]:
    return x.take(np.arange(width), axis=-1, mode="clip")


def _is_key(x: Any) -> bool:
    return jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key)


def _plain(x: Any) -> NDArray[Any]:
    return np.moveaxis(np.asarray(jax.random.key_data(x)), -1, 0) if _is_key(x) else np.asarray(x)
