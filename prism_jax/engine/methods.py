"""The ways to play runs, and the choice between them."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from prism_jax.core import Environment, Learner, Recorder, checks
from prism_jax.engine.dataset import Layout
from prism_jax.engine.platforms import Settings
from prism_jax.engine.task import Lanes, Progress, Task, Tick
from prism_jax.engine.tiles import Stepping

MAX_HORIZON = checks.MAX_HORIZON


class Plan(Protocol):
    """How to play a task, `width` runs at a time in about `bytes`. Making one compiles nothing.

    `fingerprint` changes with the traced computation, and `layout` describes one run's result.
    """

    width: int
    bytes: int
    fingerprint: str
    layout: Layout

    def play(
        self, lanes: Lanes, progress: Progress | None, tick: Tick, seconds: float, device: Any
    ) -> Progress:
        """Carry up to `width` runs on from `progress`, to the end or for about `seconds`."""


_PLANS: dict[str, Callable[[Task, int, Settings], Plan]] = {"step": Stepping}


def choose(
    method: str,
    env: Environment,
    learner: Learner,
    recorders: Mapping[str, Recorder],
    horizon: int,
) -> str:
    """The method to use, given the user's `method`. Refuses one that cannot do the job."""
    checks.option("method", method, ("auto", *_PLANS))
    checks.integer("horizon", horizon, 1, checks.MAX_HORIZON)
    return "step"


def plan(task: Task, count: int, settings: Settings) -> Plan:
    """A plan for `count` runs on each device."""
    return _PLANS[task.method](task, count, settings)
