"""The ways to play runs, and the choice between them."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import jax
import numpy as np

from prism_jax.core import BINARY, Environment, IndexLearner, Learner, Recorder, checks
from prism_jax.engine import adapter, platforms
from prism_jax.engine.dataset import Layout
from prism_jax.engine.inspection import Traces, reusing
from prism_jax.engine.leaping import Leaping
from prism_jax.engine.platforms import Settings
from prism_jax.engine.recorders import Pulls
from prism_jax.engine.stepping import Stepping
from prism_jax.engine.task import Lanes, Progress, Task, Tick

MAX_HORIZON = 10**13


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


_PLANS: dict[str, Callable[[Task, int, Settings], Plan]] = {"step": Stepping, "leap": Leaping}


def choose(
    method: str,
    env: Environment,
    learner: Learner,
    recorders: Mapping[str, Recorder],
    horizon: int,
) -> str:
    """The method to use, given the user's `method`. Refuses one that cannot do the job."""
    checks.option("method", method, ("auto", *_PLANS))
    obstacle = _obstacle_to_leaping(env, learner, recorders)
    if method == "leap" and obstacle:
        raise ValueError(f'method="leap" cannot be used, since {obstacle}; use method="step"')
    if method == "auto":
        method = "step" if obstacle or horizon < leaping_pays_from(env) else "leap"
    if method == "step" and horizon > checks.MAX_STEPS:
        remedy = f"leaping is ruled out, since {obstacle}" if obstacle else 'use method="leap"'
        raise ValueError(
            f"horizon must be from 1 to {checks.MAX_STEPS:,} to step, not {horizon:,}; {remedy}"
        )
    return method


def leaping_pays_from(env: Environment) -> int:
    """About the horizon at which leaps grow long enough to repay costing 2 to 20 rounds each.

    Any of k arms can end one, and a small gap keeps benched arms in contention for longer. The
    constants fit the crossings that experiments/benchmarks/leaping.py checks.
    """
    gap = float(np.min(env.gap / env.bound))
    each = 2e4 / min(max(gap, 0.01), 0.1)
    if env.instances:  # A tile waits for its slowest instance.
        each *= min(1e-3 / min(max(gap, 1e-9), 1e-3), env.instances, 30)
    return min(round(each * (env.k if env.k < env.n else 1)), checks.MAX_STEPS)


def _obstacle_to_leaping(
    env: Environment, learner: Learner, recorders: Mapping[str, Recorder]
) -> str | None:
    choice = "index", "tries_each_arm_first"
    if not (
        _vouches(learner, IndexLearner, "safe_rounds", *choice)
        and adapter.keeps_stock_tally(learner)
    ):
        return f"{type(learner).__name__} has no safe_rounds for its own way of choosing arms"
    if env.rewards not in BINARY:
        return "the environment's rewards are not binary"
    if not _vouches(env, Environment, "expectation", "sampler"):
        return f"{type(env).__name__} has no expectation for its own sampler"
    if others := [name for name, recorder in recorders.items() if type(recorder) is not Pulls]:
        return f"record={others[0]!r} needs every round"
    return None


def _vouches(owner: Any, base: type, promise: str, *subjects: str) -> bool:
    """Whether a subclass of `base` defines `promise`, and no later one changes its `subjects`."""
    for kind in type(owner).__mro__:
        if promise in vars(kind):
            return kind is not base and vars(kind)[promise] is not None
        if any(name in vars(kind) for name in subjects):
            break
    return False


def devices(method: str) -> list[Any]:
    """Where a method plays. Leaps stay on the CPU: an accelerator may lack float64, and would wait
    for the host on every pass of loops whose lengths depend on the data.
    """
    found = platforms.devices()
    is_unfit = method == "leap" and found[0].platform != "cpu"
    return jax.local_devices(backend="cpu") if is_unfit else found


def plan(task: Task, count: int, settings: Settings, traces: Traces | None = None) -> Plan:
    """A plan for `count` runs on each device. Plans that share `traces` trace each form once."""
    with reusing({} if traces is None else traces):
        return _PLANS[task.method](task, count, settings)
