"""Search the Q tensors that satisfy PRISM for the one that costs a learner most."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import optax
import pandas as pd
import xarray as xr

from prism_jax import theory
from prism_jax.core import Environment, Learner, checks, subsets
from prism_jax.engine import arguments, simulate, workers
from prism_jax.studies.instance_space import InstanceSpace
from prism_jax.studies.statistics import Floats, summary

_STILL_LEARNING = 1 - 0.5**0.5  # The second half's share of a regret that grows as sqrt(t).


@dataclass(frozen=True, eq=False, repr=False)
class HardInstance:
    """The `env` that was found, its PRISM `check`, and the learner's `regret` on fresh seeds.

    `regret` has the rows "found" and "flat_gap", and the columns of `summary` with two more:
    `scaled` is R gap / (B^2 n ln T), and `late` the share of R from the second half of the rounds.
    ``history[start, generation]`` is each population's mean scaled regret.
    """

    env: Environment
    learner: Learner
    horizon: int
    check: theory.Check
    regret: pd.DataFrame
    history: Floats

    def __repr__(self) -> str:
        lines = [
            f"The hardest instance found for {self.learner} at T = {self.horizon:,}",
            repr(self.check),
            self.regret.to_string(float_format="{:,.3f}".format),
        ]
        if self.regret.late["found"] > _STILL_LEARNING:
            lines += ["Regret is still growing fast at this horizon, so `scaled` may be far off."]
        return "\n".join(lines)


def hard_instance(
    learner: Learner,
    n: int,
    k: int,
    gap: float,
    *,
    horizon: int,
    rewards: str = "independent",
    bound: float = 1.0,
    starts: int = 8,
    population: int = 32,
    generations: int = 60,
    runs: int = 512,
    seed: int = 0,
    progress: bool | None = None,
) -> HardInstance:
    """Maximise the learner's mean regret over tables that satisfy PRISM with at least this gap.

    This is a local search, so the true worst case is at least as hard as the result.

    Args:
        horizon: Use some thousands of times ``(bound / gap)^2``. Before the learner has had time
            to learn, the hardest instance is merely one whose gaps are wide.
        rewards: "independent", or "one_winner", whose means sum to `bound` at most.
        starts: Searches from random points. The one whose last generations are hardest wins.
        population: Instances that each search plays, once each, in each of its `generations`.
        runs: Fresh runs on the winner, and on `envs.flat_gap` with the same gap.
    """
    space = InstanceSpace(n, k, gap, rewards, bound)
    learner = arguments.learner_for(space.flat(), learner)
    horizon = checks.integer("horizon", horizon, 2, checks.MAX_STEPS)
    starts = checks.integer("starts", starts, 1, 10**6)
    population = checks.integer("population", population, 2, 10**6)
    generations = checks.integer("generations", generations, 1, 10**6)
    runs = checks.integer("runs", runs, 2, 10**7)
    rng = np.random.default_rng(checks.seed(seed))
    arguments.check_progress(progress)
    subsets.count(space.n, space.k, starts * population)
    checks.fits_in_memory(
        f"a generation of {starts * population:,} tables",
        12 * 8 * starts * population * space.size,  # About a dozen float64 copies.
        "ask for fewer starts or a smaller population",
    )
    scale = space.gap / (space.bound**2 * space.n * math.log(horizon))

    def play(env: Environment, runs: int) -> xr.Dataset:
        fresh = int(rng.integers(2**63))
        stops = [horizon // 2]
        data = simulate(
            env, learner, horizon=horizon, runs=runs, seed=fresh, checkpoints=stops, progress=False
        )
        bar.update(horizon * data.final_regret.size)
        return data

    def fitness(points: Floats) -> Floats:
        batch = space.at(points.reshape(-1, space.size))
        return scale * play(batch, 1).final_regret.values.reshape(points.shape[:-1])

    rounds = horizon * (starts * population * generations + 2 * runs)
    with workers.progress_bar(rounds, progress) as bar:
        points, history = _evolve(fitness, space.starts(starts, rng), population, generations, rng)
        env = space.at(points[history[:, 3 * generations // 4 :].mean(1).argmax()])
        rows = {"found": play(env, runs), "flat_gap": play(space.flat(), runs)}
    regret = pd.DataFrame({name: _confirmed(data, scale) for name, data in rows.items()}).T
    return HardInstance(env, learner, horizon, theory.check(env), regret, history)


def _evolve(
    fitness: Callable[[Floats], Floats],
    points: Floats,
    population: int,
    generations: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Climb from each of ``points[start]`` by evolution strategies: mirrored Gaussian steps
    estimate the gradient for Adam. Returns the last points and each generation's mean fitness.

    Fitness is standardised and not ranked, since ranks would ignore rare, costly runs.
    """
    optimizer = optax.adam(optax.cosine_decay_schedule(0.3, generations, alpha=0.1))
    state, history = optimizer.init(points), []
    for spread in np.geomspace(1, 0.2, generations):
        steps = rng.normal(size=(math.ceil(population / 2), *points.shape))
        steps = np.concatenate([steps, -steps])[:population]
        scores = fitness(points + spread * steps)
        weights = (scores - scores.mean(0)) / np.maximum(scores.std(0), 1e-30)
        updates, state = optimizer.update(-(weights[..., None] * steps).mean(0), state)
        points = points + np.asarray(updates)
        history.append(scores.mean(0))
    return points, np.transpose(history)


def _confirmed(data: xr.Dataset, scale: float) -> pd.Series:
    half, whole = data.regret.mean("run").values
    extra = pd.Series({"scaled": scale * whole, "late": 1 - half / whole if whole else 0.0})
    return pd.concat([summary(data).iloc[0], extra])
