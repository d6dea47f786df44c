"""Step a tile of runs through its rounds, in short calls."""

import math
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array
from numpy.typing import NDArray

from prism_jax.core import Sum
from prism_jax.engine import calls, dataset
from prism_jax.engine.arguments import narrowed, narrowed_shapes
from prism_jax.engine.inspection import inspect, size_of
from prism_jax.engine.platforms import Settings
from prism_jax.engine.rounds import State, Tile, holds_nan
from prism_jax.engine.task import Lanes, Progress, RunFault, Task, Tick, pack, unpack

_IN_FLIGHT = 4  # Calls whose readings may wait on the device.


class Stepping:
    """The `Plan` that plays every round."""

    def __init__(self, task: Task, count: int, settings: Settings) -> None:
        tile = calls.unseated(Tile, task, task.horizon)
        self.fingerprint, run_bytes, reading = inspect(narrowed_shapes(tile))
        self.layout = dataset.layout(reading, len(task.stops), task.env.n)
        settings = settings.for_runs_of(run_bytes)
        self.width = settings.width_for(count)
        reading_bytes = self.width * size_of(reading)
        self._readings = calls.readings(reading_bytes)
        self.bytes = self.width * run_bytes + 2 * _IN_FLIGHT * self._readings * reading_bytes
        self._task = task
        tile = tile._replace(fingerprint=self.fingerprint)
        self._tile_on = cache(lambda device: jax.device_put(narrowed(tile), device))
        self._advance = _compiled(settings)
        self._stride = settings.stride
        self._pace = calls.Pace()

    def play(
        self, lanes: Lanes, progress: Progress | None, tick: Tick, seconds: float, device: Any
    ) -> Progress:
        count, stops, began = len(lanes.run), self._task.stops, time.perf_counter()
        tile = calls.seated(self._tile_on(device), lanes, self.width)
        state = _start(tile)
        if progress is None:
            progress = Progress(dataset.allocate(self.layout, count), 0)
        else:
            state = unpack(progress.state, state, count)
        arrays, done = progress.arrays, progress.played // count
        reached = int(stops.searchsorted(done, side="right"))

        def deliver(values: dict[str, Any], first: int, taken: int) -> None:
            for name, value in values.items():
                arrays[name][:, first : first + taken] = _to_host(value, count, taken)

        # Readings reach the host on another thread while the device plays on.
        with ThreadPoolExecutor(1) as courier:
            deliveries: deque[Future[None]] = deque()
            while True:
                targets, taken = self._next_targets(done, stops[reached:])
                rounds, called = int(targets[-1]) - done, time.perf_counter()
                state, values, has_nan = self._advance(tile, state, np.int32(done), targets)
                self._require_k_arms(np.asarray(state.shown), lanes)
                self._pace.learn(math.ceil(rounds / self._stride), time.perf_counter() - called)
                tick(rounds * count)
                if reached + taken == len(stops):  # Short runs then start no thread.
                    deliver(values, reached, taken)
                elif taken:
                    deliveries.append(courier.submit(deliver, values, reached, taken))
                while deliveries and (deliveries[0].done() or len(deliveries) > _IN_FLIGHT):
                    deliveries.popleft().result()
                done, reached = done + rounds, reached + taken
                if reached == len(stops) or time.perf_counter() - began >= seconds:
                    break
        for delivery in deliveries:
            delivery.result()
        if reached < len(stops):
            return Progress(arrays, done * count, pack(state, count))
        if (has_nan := np.asarray(has_nan)).any():
            name, lane = self._task.name, has_nan.argmax()
            raise RunFault(
                f"learner {name} ended run {lanes.run[lane]} with NaN in its state", lane
            )
        return calls.finished(arrays, state, done * count)

    def _require_k_arms(self, shown: NDArray[np.int32], lanes: Lanes) -> None:
        k = self._task.env.k
        if (shown != k).any():
            lane = (shown != k).argmax()
            hint = "; top_k shows none when a score is NaN" if shown[lane] == 0 else ""
            raise RunFault(
                f"learner {self._task.name} showed {shown[lane]} arms instead of k = {k} "
                f"in run {lanes.run[lane]}{hint}",
                lane,
            )

    def _next_targets(self, done: int, stops: NDArray[np.int64]) -> tuple[NDArray[np.int32], int]:
        """One call's stops, padded with the round where it ends, and how many are checkpoints."""
        ahead = stops[: self._readings]
        end = min(done + self._pace.steps * self._stride, ahead[-1])
        targets = np.full(self._readings, end, np.int32)
        count = int(ahead.searchsorted(end, side="right"))
        targets[:count] = ahead[:count]
        return targets, count


def _to_host(value: Array | Sum, lanes: int, count: int) -> NDArray[Any]:
    if isinstance(value, Sum):
        high, low = (_to_host(part, lanes, count) for part in value)
        return np.add(high, low, dtype=np.float64)
    return np.asarray(value)[:lanes, :count]


_start = jax.jit(Tile.start)


@cache
def _compiled(settings: Settings) -> Any:
    options = dict(settings.compiler_options)
    return jax.jit(partial(advance, settings=settings), donate_argnums=1, compiler_options=options)


def advance(
    tile: Tile, state: State, done: Array, stops: Array, settings: Settings
) -> tuple[State, dict[str, Any], Array]:
    """Play to each of `stops` and take a reading there, until the last value is first reached."""

    def to_stop(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        i, done, state, readings = carry
        state = tile.advance(state, done, stops[i], settings)
        store = partial(lax.dynamic_update_index_in_dim, index=i, axis=0)
        return i + 1, stops[i], state, jax.tree.map(store, readings, tile.read(state))

    empty = jax.tree.map(lambda x: jnp.zeros((len(stops), *x.shape), x.dtype), tile.read(state))
    start = jnp.int32(0), done, state, empty
    _, _, state, readings = lax.while_loop(lambda c: c[1] < stops[-1], to_stop, start)
    return state, jax.tree.map(lambda x: jnp.moveaxis(x, -1, 0), readings), holds_nan(state)
