"""What theory needs to know of a model's form: a ranking of the arms, a formula or a table."""

from collections.abc import Iterable, Iterator
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from prism_jax.core import Environment
from prism_jax.envs.flat_gap import FlatGap
from prism_jax.envs.independent import Independent
from prism_jax.envs.mnl import MNL
from prism_jax.envs.random_utility import RandomUtility
from prism_jax.envs.ratings import Ratings
from prism_jax.envs.table import Table, all_sets, tabulate

Arms = tuple[int, ...]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

TOLERANCE = 1e-13  # Of the best set's value.
_FLOAT32_TOLERANCE = 2 * float(np.finfo(np.float32).eps)


def checked(env: Any) -> Environment:
    if not isinstance(env, Environment):
        raise TypeError(f'env must be an environment such as envs.paper("camera"), not {env!r:.80}')
    return env


def single(env: Any) -> Environment:
    """`env`, if it is not a batch."""
    if checked(env).instances is not None:
        raise ValueError(
            f"env must be one environment, not a batch of {env.instances:,}; "
            "check(env)[i].env is instance i"
        )
    return env


def instance(env: Environment, index: int) -> Environment:
    """One environment out of a batch."""
    return jax.tree.map(lambda leaf: leaf[index], env)


def form(env: Environment) -> Any:
    """A single environment with the same means that is a closed form or a `Table`."""
    if isinstance(env, Ratings):
        return form(env.base)
    if isinstance(env, MNL | Independent | RandomUtility | FlatGap | Table):
        return env
    return tabulate(env)


def strengths(model: Environment) -> Floats | None:
    """For a model in which one number ranks each arm in every set, those numbers."""
    if isinstance(model, MNL):
        return model.weights
    if isinstance(model, Table) and model.k == 1:
        return model.means[:, 0]
    return model.means if isinstance(model, Independent | RandomUtility) else None


def rows(table: Table) -> Iterator[tuple[Ints, Floats]]:
    """Every set with its means, a bounded number at a time."""
    first = 0
    for sets in all_sets(table.n, table.k):
        yield sets, table.means[first : first + len(sets)]
        first += len(sets)


def tolerance(table: Table) -> float:
    """How far two means may differ through rounding alone."""
    is_float32 = (table.means == table.means.astype(np.float32)).all()
    return float(table.value) * (_FLOAT32_TOLERANCE if is_float32 else TOLERANCE)


def as_arms(arms: Iterable[Any]) -> Arms:
    return tuple(sorted(map(int, arms)))


def in_a_row(env: Environment, arms: Arms, separator: str) -> str:
    """Arms by their labels, cut short if there are many."""
    names = [env.labels[arm] for arm in arms]
    return separator.join(names if len(names) <= 20 else [*names[:8], "...", names[-1]])


def in_braces(env: Environment, arms: Arms) -> str:
    return "{" + in_a_row(env, arms, ", ") + "}"
