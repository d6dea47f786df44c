"""The dimensions of a sweep, and who takes each swept name."""

import dataclasses
import inspect
import itertools
import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from prism_jax.core import Environment, Learner, checks
from prism_jax.engine import arguments, dataset, methods

MAX_CELLS = 1_000_000
# What a sweep's result, outline and pieces add to `simulate`'s names.
OWN_NAMES = (
    "completed env_gap env_bound n_arms set_size cell_method environment cell key lane".split()
)
# For at least so many checkpoints, the leading digits of those in each factor of ten.
_LADDERS: list[tuple[int, Any]] = [
    (500, range(10, 100)),
    (100, [*range(10, 20), *range(20, 50, 2), *range(50, 100, 5)]),
    (10, [10, 20, 50]),
    (2, [10]),
    (1, []),
]
Point = dict[str, Any]


class Axis(NamedTuple):
    """A dimension: the settings at each position, and the coordinates that label them."""

    points: list[Point]
    coords: dict[str, NDArray[Any]]


class Maker(NamedTuple):
    """Builds an environment or a learner from the swept values whose names it `takes`."""

    name: str
    build: Callable[..., Any]
    takes: frozenset[str]

    def __call__(self, point: Point) -> Any:
        return self.build(**{name: value for name, value in point.items() if name in self.takes})


def axes(env: Any, grid: Any, learner: Any, horizon: Any) -> tuple[dict[str, Axis], Point]:
    """The sweep's dimensions, and the settings that all cells share.

    Together they give each cell a "horizon", and a `Maker` as its "environment" and "learner".
    """
    dims, shared = _user_axes(grid), {}
    names = {name for axis in dims.values() for name in axis.points[0]}
    if ("horizon" in names) == (horizon is not None):
        raise ValueError("horizon must be given once: either as an argument or in the grid")
    if (
        isinstance(horizon, Iterable)
        and getattr(horizon, "shape", None) != ()
        and not isinstance(horizon, str)
    ):
        dims["horizon"] = _axis("horizon", horizon)
    elif horizon is not None:
        shared["horizon"] = horizon

    envs = {str(k): v for k, v in env.items()} if isinstance(env, Mapping) else {"": env}
    parts = {"environment": envs, "learner": arguments.by_name(learner)}
    if not envs:
        raise ValueError("env must hold at least one environment, but is empty")
    known = {"horizon"}.union(*(_parameters(x) for group in parts.values() for x in group.values()))
    for (role, group), given in zip(parts.items(), (env, learner)):
        makers = {name: _maker(role, name, one, names, known) for name, one in group.items()}
        _refuse_overridden(group, names)
        if isinstance(given, Mapping | list | tuple):
            dims[role] = _axis(role, makers)
        else:
            (shared[role],) = makers.values()
    for name in sorted(names - known) if "**" not in known else ():
        raise ValueError(
            f"grid has {name!r}, which neither the environment nor a learner takes"
            + checks.suggestion(name, sorted(known))
        )
    if (cells := math.prod(len(axis.points) for axis in dims.values())) > MAX_CELLS:
        raise ValueError(f"the sweep has {cells:,} cells, past the limit of {MAX_CELLS:,}")
    return dims, shared


def _refuse_overridden(group: dict[str, Any], swept: set[str]) -> None:
    """Learners that differ in a swept parameter would keep their names but not their values."""
    for (first, a), (second, b) in itertools.combinations(group.items(), 2):
        shared = _parameters(a) & swept if isinstance(a, Learner) and type(a) is type(b) else ()
        for name in shared:
            if not np.array_equal(getattr(a, name), getattr(b, name)):
                raise ValueError(
                    f"learners {first} and {second} differ in {name}, which the grid sets for both"
                )


def _user_axes(grid: Any) -> dict[str, Axis]:
    if isinstance(grid, Mapping):
        return {_name(name): _axis(name, values) for name, values in grid.items()}
    if not (grid and isinstance(grid, list | tuple) and all(isinstance(x, Mapping) for x in grid)):
        raise TypeError(
            'grid must be a dict such as {"n": [8, 16]} or a list of cells such as '
            f'[{{"n": 8, "k": 2}}], not {reprlib.repr(grid)}'
        )
    for i, cell in enumerate(grid):
        if cell.keys() != grid[0].keys():
            raise ValueError(
                f"every cell must set the same names, but grid[0] has {', '.join(grid[0])} "
                f"and grid[{i}] has {', '.join(cell)}"
            )
    coords = {_name(name): _labels(name, [cell[name] for cell in grid]) for name in grid[0]}
    return {"cell": Axis([dict(cell) for cell in grid], {"cell": np.arange(len(grid))} | coords)}


def _name(name: Any) -> str:
    if not (isinstance(name, str) and name.isidentifier()):
        raise TypeError(f"grid's names must be parameters' names, not {name!r}")
    if name in ("environment", "learner"):
        raise ValueError(f"grid cannot sweep {name!r}; pass a dict of them in place of one")
    if name in (*dataset.RESERVED, *OWN_NAMES) and name not in ("gap", "bound"):
        raise ValueError(f"grid cannot sweep {name!r}, which names a part of the result; rename it")
    return name


def _axis(name: str, values: Any) -> Axis:
    if isinstance(values, str | set) or not isinstance(values, Iterable):
        raise TypeError(f"grid[{name!r}] must be a list of values, not {reprlib.repr(values)}")
    listed = list(itertools.islice(values, MAX_CELLS + 1))
    if not 0 < len(listed) <= MAX_CELLS:
        raise ValueError(f"{name} must have 1 to {MAX_CELLS:,} values, not {reprlib.repr(values)}")
    labels = _labels(name, listed)
    distinct, uses = np.unique(labels, return_counts=True)
    if uses.max() > 1:
        raise ValueError(f"{name} lists {distinct[uses.argmax()]} {uses.max()} times")
    settings = values.values() if isinstance(values, Mapping) else listed
    return Axis([{name: value} for value in settings], {name: labels})


def _labels(name: str, values: list[Any]) -> NDArray[Any]:
    """Numbers, text and distinct models label themselves; anything else goes by its position."""
    if name == "horizon":
        return np.array([checks.integer(name, value, 1, methods.MAX_HORIZON) for value in values])
    values = [x.item() if getattr(x, "shape", None) == () else x for x in values]
    if len({x.name for x in values if isinstance(x, Environment)}) == len(values):
        values = [env.name for env in values]
    if all(isinstance(x, int) for x in values):
        for dtype in None, np.uint64:  # Seeds pass 2^63, where NumPy would round them to floats.
            with suppress(OverflowError):
                if (labels := np.array(values, dtype)).dtype.kind in "biu":
                    return labels
    elif all(isinstance(x, Real) for x in values):
        return np.array(values, float)
    if all(isinstance(x, str | Real | None) for x in values):
        return np.array([str(x) for x in values], object)
    return np.arange(len(values))


def _parameters(thing: Any) -> set[str]:
    """The names that it takes, with "**" if it takes any."""
    if isinstance(thing, Learner):
        return {field.name for field in dataclasses.fields(thing)}
    parameters = inspect.signature(thing).parameters.values() if callable(thing) else ()
    return {"**" if x.kind is x.VAR_KEYWORD else x.name for x in parameters}


def _maker(role: str, name: str, thing: Any, swept: set[str], known: set[str]) -> Maker:
    own = _parameters(thing)
    takes = frozenset(swept & own | (swept - known if "**" in own else set()))
    if role == "environment" and isinstance(thing, Environment):
        return Maker(name, lambda: thing, takes)
    if role == "learner" and isinstance(thing, Learner):
        return Maker(name, thing._replace, takes)
    if not callable(thing):
        raise TypeError(
            f"each {role} must be one from prism_jax, or a function that makes one from the "
            f"swept values, not {thing!r:.80}"
        )
    return Maker(name, thing, takes | {"horizon"} & own)


def shared_checkpoints(checkpoints: Any, longest: int) -> NDArray[np.int64]:
    """The rounds from which each of several horizons takes those that it reaches.

    For a count they are round numbers, so that one more horizon changes none of the others'.
    """
    stops = arguments.checkpoint_rounds(checkpoints, longest)
    if np.ndim(checkpoints):
        return stops
    digits = next(digits for least, digits in _LADDERS if checkpoints >= least)
    tenths = np.outer(10 ** np.arange(14), np.array(digits, np.int64)).ravel()
    return tenths[tenths % 10 == 0] // 10
