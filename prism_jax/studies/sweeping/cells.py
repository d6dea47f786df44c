"""Check every cell of a sweep, and key each by what it computes."""

import hashlib
import itertools
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from prism_jax.core import Environment, Learner, checks
from prism_jax.engine import arguments, dataset, methods, platforms
from prism_jax.engine.inspection import CALLS_PYTHON, Traces, content, form_of
from prism_jax.engine.task import Task
from prism_jax.studies.sweeping.grid import Axis, Point

_KEPT_BYTES = 2**28  # Environments past this much are built again when their turn comes.
Place = tuple[int, ...]


class Model(NamedTuple):
    """What is remembered of an environment. `build` returns it, without its text."""

    build: Callable[[], Environment]
    digest: str
    form: tuple[Any, Hashable]
    bytes: int
    labels: tuple[str, ...]
    attributes: dict[str, Any]
    constants: dict[str, Any]


@dataclass(eq=False)
class Cell:
    """One distinct computation. Its `task` leaves out the environment, which may be large."""

    key: str
    fingerprint: str
    description: str
    model: Model
    task: Task
    layout: dataset.Layout
    bytes: int


class Survey:
    """Every place in a sweep, as a `Cell` or as the reason that it is `impossible`."""

    def __init__(
        self, dims: dict[str, Axis], shared: Point, task: Callable[[Environment, Point], Task]
    ) -> None:
        self.cells: dict[Place, Cell] = {}
        self.models: dict[Place, Model] = {}
        self.impossible: dict[Place, str] = {}
        self._dims, self._shared, self._task = dims, shared, task
        self._by_key: dict[str, Cell] = {}
        self._plans: dict[Hashable, tuple[str, dataset.Layout, int]] = {}
        self._traces: Traces = {}
        self._kept = 0
        envs = [x["environment"] for x in dims.get("environment", Axis([shared], {})).points]
        taken = {"environment"}.union(*(maker.takes for maker in envs))
        self.env_dims = [dim for dim, axis in dims.items() if taken & axis.coords.keys()]
        for outer in self._positions(self.env_dims):
            others = self._positions([dim for dim in dims if dim not in outer])
            places = [tuple((outer | inner)[dim] for dim in dims) for inner in others]
            self._visit(tuple(outer.values()), places)

    def _positions(self, dims: list[str]) -> Iterator[dict[str, int]]:
        ranges = (range(len(self._dims[dim].points)) for dim in dims)
        return (dict(zip(dims, place)) for place in itertools.product(*ranges))

    def _point(self, place: Place) -> Point:
        points = (axis.points[i] for axis, i in zip(self._dims.values(), place))
        return self._shared | {name: value for point in points for name, value in point.items()}

    def describe(self, place: Place) -> str:
        coords = (
            (name, x[i]) for a, i in zip(self._dims.values(), place) for name, x in a.coords.items()
        )
        return ", ".join(f"{name} = {value}" for name, value in coords if name != "cell")

    def _visit(self, outer: Place, places: list[Place]) -> None:
        """Take in the places that share one environment."""
        env = None
        for place in places:
            point = self._point(place)
            try:
                if env is None:
                    env = point["environment"](point)
                    self.models[outer] = self._remember(env, partial(point["environment"], point))
                self.cells[place] = self._cell(env, self.models[outer], point, place)
            except checks.Impossible as reason:
                self.impossible[place] = str(reason)
            except (ValueError, TypeError) as error:
                if not place:
                    raise
                kind = ValueError if isinstance(error, ValueError) else TypeError
                raise kind(f"at {self.describe(place)}: {error}") from error

    def _remember(self, env: Environment, make: Callable[[], Environment]) -> Model:
        model = arguments.environment(env)
        digest, size = digest_of(model), sum(np.asarray(x).nbytes for x in jax.tree.leaves(model))
        self._kept += size
        return Model(
            partial(_rebuilt, make, digest) if self._kept > _KEPT_BYTES else lambda: model,
            digest,
            form_of(model),
            size,
            env.labels,
            {"environment": env.name, "n": env.n, "k": env.k, "rewards": env.rewards},
            dataset.constants(env),
        )

    def _cell(self, env: Environment, model: Model, point: Point, place: Place) -> Cell:
        for size in {"n", "k"} & point.keys() - point["environment"].takes:
            if point[size] != getattr(env, size):
                raise checks.Impossible(f"{env.name} has a fixed {size} of {getattr(env, size)}")
        learner = point["learner"](point)
        suits_rewards = isinstance(learner, Learner) and env.rewards in learner.accepts
        if suits_rewards and (reason := learner.objection(env)):
            raise checks.Impossible(f"{type(learner).__name__} {reason}")
        task = self._task(env, point | {"learner": learner})
        task = task._replace(name=point["learner"].name)
        form = model.form, form_of((learner, task.recorders)), task.method, len(task.stops)
        if form not in self._plans:
            plan = methods.plan(task, 1, platforms.CPU, self._traces)
            self._plans[form] = plan.fingerprint, plan.layout, plan.bytes
        fingerprint, layout, size = self._plans[form]
        identity = fingerprint, model.digest, task.method, task.seed, list(layout)
        key = digest_of((learner, task.recorders, task.stops), repr(identity))
        without_env: Any = None
        cell = Cell(
            key,
            fingerprint,
            self.describe(place),
            model,
            task._replace(env=without_env),
            layout,
            size,
        )
        return self._by_key.setdefault(key, cell)


def require_unchanged(fingerprint: str, plan: methods.Plan, task: Task, remedy: str) -> None:
    """Refuse to play anything but the computation that a key was made for."""
    if plan.fingerprint != fingerprint and not fingerprint.endswith(CALLS_PYTHON):
        raise ValueError(f"learner {task.name} no longer computes what was checked: {remedy}")


def digest_of(tree: Any, prefix: str = "") -> str:
    """A hash of a pytree's numbers."""
    digest = hashlib.sha256(prefix.encode())
    for leaf in jax.tree.leaves(tree):
        digest.update(content(leaf))
    return digest.hexdigest()[:32]


def _rebuilt(make: Callable[[], Environment], digest: str) -> Environment:
    model = arguments.environment(make())
    if digest_of(model) != digest:
        raise ValueError(
            "env made two different environments from the same values; give it a fixed seed"
        )
    return model
