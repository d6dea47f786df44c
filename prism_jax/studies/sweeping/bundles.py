"""Cut the missing runs of a sweep into tiles. Small cells of one shape share tiles."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from prism_jax.engine import adapter, methods
from prism_jax.engine.inspection import Traces, form_of, is_ours
from prism_jax.engine.platforms import Settings
from prism_jax.engine.task import Lanes, RunFault, Task
from prism_jax.studies.sweeping.cells import Cell, digest_of, require_unchanged

_STACK_BYTES = 2**25  # The most that the environments of one bundle may take.
# A cell plays alone if it fills its tiles this well, and has rounds enough to repay starting.
_FULL_ENOUGH, _LONG_ENOUGH = 0.9, 2**24


class Bundle:
    """The task of one or more cells, and its plan for `count` runs on each device."""

    def __init__(self, task: Task, count: int, settings: Settings, traces: Traces) -> None:
        self.task, self.count, self._settings = task, count, settings
        self.plan = methods.plan(task, count, settings, traces)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process makes its own plan, and only on use, so that Dask reports any error."""
        return _Arrived, (self.task, self.count, self._settings, self.plan.fingerprint)


class _Arrived:
    def __init__(self, *sent: Any) -> None:
        self._sent, self.task = sent, sent[0]

    @cached_property
    def plan(self) -> methods.Plan:
        task, count, settings, fingerprint = self._sent
        plan = methods.plan(task, count, settings)
        remedy = "a worker has other code, versions or JAX settings; update and restart it"
        require_unchanged(fingerprint, plan, task, remedy)
        return plan

    def __reduce__(self) -> tuple[Any, ...]:
        return _Arrived, self._sent


class Work(NamedTuple):
    """One tile. `parts` maps each of its cells to that cell's slice of the lanes."""

    bundle: Bundle
    lanes: Lanes
    parts: dict[Cell, slice]

    @property
    def key(self) -> str:
        """The same for the same runs of the same cells."""
        runs = self.lanes.instance.tobytes() + self.lanes.run.tobytes()
        parts = [(cell.key, lanes.stop) for cell, lanes in self.parts.items()]
        return hashlib.sha256(repr(parts).encode() + runs).hexdigest()[:32]

    def explain(self, fault: RunFault) -> ValueError:
        """The fault, with the cell that it arose in."""
        cell = next(cell for cell, lanes in self.parts.items() if fault.lane < lanes.stop)
        return ValueError(f"at {cell.description}: {fault}" if cell.description else str(fault))


def tiles(
    cells: Iterable[Cell],
    missing: Callable[[str], NDArray[np.int64]],
    *,
    runs: int,
    instances: int | None,
    shards: int,
    settings: Settings,
    devices: int,
) -> Iterator[Work]:
    """Tiles for the lanes that are `missing` from each cell.

    A finished tile leaves the others as they were, so that their saved states can be found again.
    """
    lanes = math.ceil(runs * (instances or 1) / shards)
    is_narrow = lanes < _FULL_ENOUGH * (lanes + -lanes % settings.max_runs)
    groups = defaultdict(list)
    traces: Traces = {}
    # The costliest go first, so that no thread is left with one of them at the end.
    for cell in sorted(cells, key=lambda x: -x.task.horizon * x.model.attributes["n"]):
        is_small = is_narrow or lanes * cell.task.horizon < _LONG_ENOUGH
        groups[_kind(cell) if is_small else cell.key].append(cell)
    for group in groups.values():
        mixes_envs = len({cell.model.digest for cell in group}) > 1
        mixes_learners = len({digest_of(cell.task.learner) for cell in group}) > 1
        slots = min(len(group), _STACK_BYTES // (group[0].model.bytes if mixes_envs else 1))
        slots = math.ceil(len(group) / math.ceil(len(group) / slots))
        for first in range(0, len(group), slots):
            todo = {cell: missing(cell.key) for cell in group[first : first + slots]}
            todo = {cell: numbers for cell, numbers in todo.items() if len(numbers)}
            if not todo:
                continue
            first_cell = next(iter(todo))
            alone = first_cell.task._replace(env=first_cell.model.build())
            plan = methods.plan(alone, 1, settings, traces)
            remedy = "something that it reads has changed; make the Study again"
            require_unchanged(first_cell.fingerprint, plan, alone, remedy)
            # Every bundle of a group is padded to one shape, which compiles once.
            padded = [*todo, *[first_cell] * (slots - len(todo))]
            task = _merged(alone, padded, mixes_envs, mixes_learners)
            bundle = Bundle(task, math.ceil(slots * lanes / devices), settings, traces)
            yield from _cut(bundle, todo, runs, (instances or 1) * mixes_envs)


def _kind(cell: Cell) -> Hashable:
    """Equal for cells that can share a tile."""
    task, model = cell.task, cell.model
    stacks = is_ours(model.form[0]) and 2 * model.bytes <= _STACK_BYTES
    is_numeric = all(isinstance(x, int | float | np.ndarray) for x in jax.tree.leaves(task.learner))
    varies = is_numeric and adapter.can_vary(task.learner)
    learner = form_of(task.learner), None if varies else digest_of(task.learner)
    env = model.form, None if stacks else model.digest
    return env, learner, digest_of(task.recorders), task.method, task.horizon


def _merged(task: Task, cells: list[Cell], mixes_envs: bool, mixes_learners: bool) -> Task:
    """The first cell's `task`, with a row or a variant for each of `cells` if they differ."""
    task = task._replace(name=" or ".join({cell.task.name: 0 for cell in cells}))
    if mixes_envs:
        envs = [task.env, *(cell.model.build() for cell in cells[1:])]
        join = np.stack if task.env.instances is None else np.concatenate
        task = task._replace(env=jax.tree.map(lambda *leaves: join(leaves), *envs))
    if mixes_learners:
        learners = jax.tree.map(lambda *leaves: np.stack(leaves), *(x.task.learner for x in cells))
        task = task._replace(learner=learners, has_variants=True)
    return task


def _cut(
    bundle: Bundle, todo: dict[Cell, NDArray[np.int64]], runs: int, rows_each: int
) -> Iterator[Work]:
    cells = list(todo)
    numbers = np.concatenate(list(todo.values()))
    slots = np.repeat(np.arange(len(cells), dtype=np.int32), [len(x) for x in todo.values()])
    for first in range(0, len(numbers), bundle.plan.width):
        chosen = slice(first, first + bundle.plan.width)
        lanes, slot = Lanes.numbered(numbers[chosen], runs), slots[chosen]
        edges = slot.searchsorted(np.arange(slot[0], slot[-1] + 2)).tolist()
        parts = dict(zip(cells[slot[0] : slot[-1] + 1], map(slice, edges, edges[1:])))
        yield Work(bundle, lanes._replace(row=slot * rows_each + lanes.row, variant=slot), parts)
