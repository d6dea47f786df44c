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
from prism_jax.engine.inspection import form_of, is_ours
from prism_jax.engine.platforms import Settings
from prism_jax.engine.task import Lanes, Task
from prism_jax.studies.cells import Cell

_STACK_BYTES = 2**25  # The most that the environments of one bundle may take.
_FULL_ENOUGH = 0.9  # Cells that fill their tiles this well play alone.


class Bundle:
    """The task of one or more cells. It travels to other processes without its plan."""

    def __init__(self, task: Task, count: int, settings: Settings) -> None:
        self.task, self._count, self._settings = task, count, settings

    @cached_property
    def plan(self) -> methods.Plan:
        return methods.plan(self.task, self._count, self._settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return Bundle, (self.task, self._count, self._settings)


class Work(NamedTuple):
    """One tile. `parts` maps each of its cells' keys to that cell's slice of the lanes."""

    bundle: Bundle
    lanes: Lanes
    parts: dict[str, slice]

    @property
    def key(self) -> str:
        """The same for the same runs of the same cells."""
        runs = self.lanes.instance.tobytes() + self.lanes.run.tobytes()
        return hashlib.sha256(repr(self.parts).encode() + runs).hexdigest()[:32]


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
    is_small = lanes < _FULL_ENOUGH * (lanes + -lanes % settings.max_runs)
    groups = defaultdict(list)
    for cell in cells:
        groups[_kind(cell) if is_small else cell.key].append(cell)
    for group in groups.values():
        mixes_envs = len({cell.model.digest for cell in group}) > 1
        mixes_learners = len({_parameters(cell) for cell in group}) > 1
        slots = min(len(group), _STACK_BYTES // (group[0].model.bytes if mixes_envs else 1))
        slots = math.ceil(len(group) / math.ceil(len(group) / slots))
        for first in range(0, len(group), slots):
            todo = {cell: missing(cell.key) for cell in group[first : first + slots]}
            todo = {cell: numbers for cell, numbers in todo.items() if len(numbers)}
            if not todo:
                continue
            # Every bundle of a group is padded to one shape, which compiles once.
            task = _merged(
                [*todo, *[next(iter(todo))] * (slots - len(todo))], mixes_envs, mixes_learners
            )
            count = sum(map(len, todo.values())) if len(group) == slots else slots * lanes
            bundle = Bundle(task, math.ceil(count / devices), settings)
            yield from _cut(bundle, todo, runs, (instances or 1) * mixes_envs)


def _kind(cell: Cell) -> Hashable:
    """Equal for cells that can share a tile."""
    task, model = cell.task, cell.model
    stacks = is_ours(model.form[0]) and 2 * model.bytes <= _STACK_BYTES
    varies = task.method == "step" and adapter.can_vary(task.learner)
    learner = form_of(task.learner), None if varies else _parameters(cell)
    return model.form, None if stacks else model.digest, learner, task.method, task.horizon


def _parameters(cell: Cell) -> bytes:
    return b"".join(np.asarray(x).tobytes() for x in jax.tree.leaves(cell.task.learner))


def _merged(cells: list[Cell], mixes_envs: bool, mixes_learners: bool) -> Task:
    envs = [cell.model.build() for cell in (cells if mixes_envs else cells[:1])]
    join = np.stack if envs[0].instances is None else np.concatenate
    env = jax.tree.map(lambda *leaves: join(leaves), *envs) if mixes_envs else envs[0]
    task = cells[0].task._replace(env=env, name=" or ".join({x.task.name: 0 for x in cells}))
    if not mixes_learners:
        return task
    learner = jax.tree.map(lambda *leaves: np.stack(leaves), *(x.task.learner for x in cells))
    return task._replace(learner=learner, has_variants=True)


def _cut(
    bundle: Bundle, todo: dict[Cell, NDArray[np.int64]], runs: int, rows_each: int
) -> Iterator[Work]:
    keys = [cell.key for cell in todo]
    numbers = np.concatenate(list(todo.values()))
    slots = np.repeat(np.arange(len(keys), dtype=np.int32), [len(x) for x in todo.values()])
    for first in range(0, len(numbers), bundle.plan.width):
        chosen = slice(first, first + bundle.plan.width)
        lanes, slot = Lanes.numbered(numbers[chosen], runs), slots[chosen]
        edges = slot.searchsorted(np.arange(slot[0], slot[-1] + 2)).tolist()
        parts = dict(zip(keys[slot[0] : slot[-1] + 1], map(slice, edges, edges[1:])))
        yield Work(bundle, lanes._replace(row=slot * rows_each + lanes.row, variant=slot), parts)
