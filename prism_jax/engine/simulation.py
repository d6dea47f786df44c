"""Many runs, on every core or device, as one Dataset."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from prism_jax.core import Environment, Learner, Recorder, checks
from prism_jax.engine import arguments, dataset, methods, platforms, workers
from prism_jax.engine.recorders import named_recorders
from prism_jax.engine.task import Lanes, Task, Tick


def simulate(
    env: Environment,
    learner: Learner | Sequence[Learner] | Mapping[str, Learner],
    *,
    horizon: int,
    runs: int,
    seed: int = 0,
    checkpoints: ArrayLike = 200,
    record: str | Sequence[str] | Mapping[str, Recorder | str] = (),
    method: str = "auto",
    progress: bool | None = None,
) -> xr.Dataset:
    """Play `runs` independent runs of `horizon` rounds, for each learner and instance.

    Args:
        env: One environment, or a batch, which adds an ``instance`` dimension.
        learner: One learner, or a list or dict of them, which adds a ``learner`` dimension.
            Run i of each that steps meets the same environment noise, which pairs them.
        seed: With the instance and the run's number, it fixes every bit of a run.
        checkpoints: About how many rounds to store regret at, or a list of those rounds.
        record: More to store at each checkpoint: any of "counts", "played", "reward", "index"
            and "rho", or a dict from names to your own `Recorder` objects.
        method: "step" plays every round and "leap" skips those that cannot change the set. By
            default the learner, the environment and the horizon decide.
        progress: Whether to show a bar. By default, on terminals and in notebooks.

    Returns:
        ``regret[run, t]`` (summed expected gaps), ``final_regret[run]``, ``ends_on_best[run]``,
        ``final_set[run, arm]``, ``pulls[run, arm]``, and the environment's ``gap`` and
        ``best_value``.
    """
    tasks = [
        checked_task(env, one, name, horizon, seed, checkpoints, record, method)
        for name, one in arguments.by_name(learner).items()
    ]
    runs = arguments.run_count(runs)
    arguments.check_progress(progress)

    count = runs * (env.instances or 1)
    devices = {one.method: methods.devices(one.method) for one in tasks}
    plans: dict[str, dict[int, methods.Plan]] = {method: {} for method in devices}
    for which, one in enumerate(tasks):
        own = devices[one.method]
        share, settings = math.ceil(count / len(own)), platforms.settings_for(own[0])
        plans[one.method][which] = methods.plan(one, share, settings)
    layout = next(iter(plans.get("leap", plans[tasks[0].method]).values())).layout  # Wider counts.
    dataset.require_memory(layout, len(tasks) * count)
    arrays = dataset.allocate(layout, len(tasks), count)

    def play(plan: methods.Plan, which: int, first: int, tick: Tick, device: Any) -> None:
        stop = min(first + plan.width, count)
        lanes = Lanes.numbered(np.arange(first, stop), runs)
        for name, array in plan.play(lanes, None, tick, math.inf, device).arrays.items():
            arrays[name][which, first:stop] = array

    def jobs(left: dict[int, methods.Plan]) -> Iterator[workers.Job]:
        for which in list(left):
            plan = left.pop(which)  # So that its copy of the environment is freed after it.
            yield from (partial(play, plan, which, first) for first in range(0, count, plan.width))

    with workers.progress_bar(len(tasks) * count * tasks[0].horizon, progress) as bar:
        for method, group in plans.items():
            seats = workers.seats(devices[method], max(plan.bytes for plan in group.values()))
            workers.run_all(jobs(group), seats, bar)
    kinds = dataset.joined(own[0].device_kind for own in devices.values())
    return dataset.assemble(arrays, layout, env, tasks, not isinstance(learner, Learner), kinds)


def checked_task(
    env: Any,
    learner: Any,
    name: str,
    horizon: Any,
    seed: Any,
    checkpoints: Any,
    record: Any,
    method: Any,
) -> Task:
    """A task from arguments like `simulate`'s, once they are checked."""
    model = arguments.environment(env)
    recorders = named_recorders(record, dataset.RESERVED, learner)
    learner = arguments.learner_for(env, learner)
    horizon = checks.integer("horizon", horizon, 1, methods.MAX_HORIZON)
    method = methods.choose(method, model, learner, recorders, horizon)
    seed = checks.seed(seed)
    stops = arguments.checkpoint_rounds(checkpoints, horizon)
    return Task(model, learner, name, recorders, stops, seed, method)
