"""What every plan needs to play a tile in short calls."""

import math
from typing import Any, TypeVar

import numpy as np

from prism_jax.engine.rounds import Tile
from prism_jax.engine.task import Arrays, Lanes, Progress, Task

_SECONDS = 0.2  # Calls cannot be interrupted, so each is sized to take about this long.
_READINGS, _READING_BYTES = 256, 2**25  # The most that one call brings back.

AnyTile = TypeVar("AnyTile", bound=Tile)


class Pace:
    """How many `steps` to make in a call, learnt from the calls so far."""

    steps = 1

    def learn(self, steps: int, seconds: float) -> None:
        if steps >= self.steps or seconds > _SECONDS:
            self.steps = math.ceil(max(steps, 1) * min(_SECONDS / max(seconds, 1e-6), 8))


def readings(size: int) -> int:
    """How many readings of `size` bytes one call may take."""
    return min(max(_READING_BYTES // size, 1), _READINGS)


def unseated(kind: type[AnyTile], task: Task, horizon: Any) -> AnyTile:
    """The task as a tile of one lane, for `seated` to fill."""
    lane: Any = np.zeros(1, np.int32)
    seed: Any = task.seed_words
    variant = lane if task.has_variants else None
    return kind(task.env, task.learner, task.recorders, horizon, seed, lane, lane, lane, variant)


def seated(tile: AnyTile, lanes: Lanes, width: int) -> AnyTile:
    """The tile with these runs in its `width` lanes."""
    shared = {"variant": None} if tile.variant is None else {}
    return tile._replace(**lanes.padded(width)._asdict() | shared)


def finished(arrays: Arrays, state: Any, played: int) -> Progress:
    """`arrays`, completed from the tile's last state."""
    count = len(arrays["pulls"])
    arrays["pulls"][:] = np.asarray(state.pulls).T[:count]
    arrays["final_set"][:] = np.asarray(state.last_set).T[:count]
    arrays["ends_on_best"][:] = np.asarray(state.last_gap)[:count] == 0
    return Progress(arrays, played)
