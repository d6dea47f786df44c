"""Leap a tile of runs to the horizon, in short calls."""

import time
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from prism_jax.core.x64 import enable_x64
from prism_jax.engine import calls, cpu_kernel, dataset, platforms
from prism_jax.engine.inspection import inspect, size_of
from prism_jax.engine.leaps import LeapingTile, State
from prism_jax.engine.task import Lanes, Progress, RunFault, Task, Tick, pack, unpack


class Leaping:
    """The `Plan` that skips rounds, on the CPU."""

    def __init__(self, task: Task, count: int, settings: platforms.Settings) -> None:
        env, learner = jax.tree.map(_widened, (task.env, task.learner))
        wide = task._replace(env=env, learner=learner)
        tile = calls.unseated(LeapingTile, wide, np.float64(task.horizon))
        with enable_x64():
            self.fingerprint, run_bytes, reading = inspect(tile)
        self.layout = dataset.layout(reading, len(task.stops), task.env.n)
        self.width = platforms.CPU.for_runs_of(run_bytes).max_runs
        reading_bytes = self.width * size_of(reading)
        self._readings = calls.readings(reading_bytes)
        self.bytes = self.width * run_bytes + 2 * self._readings * reading_bytes
        self._task = task
        self._tile_on = cache(partial(jax.device_put, tile._replace(fingerprint=self.fingerprint)))
        self._pace = calls.Pace()

    def play(
        self, lanes: Lanes, progress: Progress | None, tick: Tick, seconds: float, device: Any
    ) -> Progress:
        with enable_x64(), jax.default_device(device):
            tile = calls.seated(self._tile_on(device), lanes, self.width)
            return self._play(tile, lanes.run, progress, tick, time.perf_counter() + seconds)

    def _play(
        self,
        tile: LeapingTile,
        runs: NDArray[np.int32],
        progress: Progress | None,
        tick: Tick,
        deadline: float,
    ) -> Progress:
        count, stops = len(runs), np.append(self._task.stops, np.inf)
        state, reached = _start(tile)
        if progress is None:
            progress = Progress(dataset.allocate(self.layout, count), 0)
        else:
            state, reached = unpack(progress.state, (state, reached), count)
        arrays, played, reached = progress.arrays, progress.played, np.asarray(reached)
        while True:
            ahead = stops.take(reached + np.arange(self._readings)[:, None], mode="clip")
            before, called = int(state.leaps), time.perf_counter()
            state, values, due = _advance(tile, state, ahead, np.int64(before + self._pace.steps))
            due, done = np.asarray(due), np.asarray(state.done)[:count].astype(np.int64)
            self._pace.learn(int(state.leaps) - before, time.perf_counter() - called)
            self._require_k_arms(np.asarray(state.pulls)[:, :count], done, runs)
            row, lane = due[:, :count].nonzero()
            checkpoint = reached[lane] + due.cumsum(0)[row, lane] - 1
            for name, value in values.items():
                arrays[name][lane, checkpoint] = np.asarray(value)[row, ..., lane]
            tick(int(done.sum()) - played)
            played, reached = int(done.sum()), reached + due.sum(0)
            if reached.min() == len(self._task.stops):
                break
            if time.perf_counter() >= deadline:
                return Progress(arrays, played, pack((state, reached), count))
        return calls.finished(arrays, state, played)

    def _require_k_arms(self, pulls: NDArray[Any], done: NDArray[Any], runs: NDArray[Any]) -> None:
        if (short := pulls.astype(np.int64).sum(0) != self._task.env.k * done).any():
            lane = short.argmax()
            raise RunFault(f"learner {self._task.name} had a NaN index in run {runs[lane]}", lane)


def _widened(leaf: Any) -> NDArray[Any]:
    leaf = np.asarray(leaf)
    return leaf.astype(np.float64, copy=False) if leaf.dtype.kind == "f" else leaf


@jax.jit
def _start(tile: LeapingTile) -> tuple[State, jax.Array]:
    """The first state, and how many checkpoints each run has passed."""
    return tile.start(), jnp.zeros(tile.run.shape, jnp.int64)


@partial(jax.jit, compiler_options=dict(platforms.CPU.compiler_options))
def _advance(tile: LeapingTile, state: State, stops: jax.Array, leaps: jax.Array) -> Any:
    return cpu_kernel.call(LeapingTile.leap_past, tile, state, stops, leaps)
