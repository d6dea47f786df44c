"""The contract that every learner must meet, as one function for your own test suite."""

from collections.abc import Callable
from functools import partial

import jax
import numpy as np

from prism_jax import envs
from prism_jax.core import Environment, Learner, checks
from prism_jax.engine import arguments, rollout, simulate

Model = Callable[[np.ndarray, int], Environment]
_MODELS: dict[str, Model] = {
    "one-winner": envs.mnl,
    "independent": envs.independent,
    "real": lambda means, k: envs.ratings(envs.independent(means, k), levels=2),
    "users'": lambda means, k: envs.mixed_mnl([means, np.square(means)], [0.5, 0.5], k, users=4),
}
_STRENGTHS = np.array([0.7, 0.6, 0.4, 0.3, 0.1])
_STANDARD_ERRORS = 5  # A sound learner fails a comparison once in a million times.


def check_learner(learner: Learner, *, horizon: int = 200, runs: int = 2000, seed: int = 0) -> None:
    """Raise `AssertionError`, with the reason, unless `learner` meets the contract.

    On each kind of reward that it accepts, it must show exactly k arms, hold no NaN, keep runs
    apart and favour no arm for its number. It must also handle k = 1, k = n, ``jit`` and ``vmap``.
    """
    horizon = checks.integer("horizon", horizon, 1, checks.MAX_STEPS)
    runs, seed = (
        checks.integer("runs", runs, 100, 10**7),
        checks.integer("seed", seed, 0, 2**32 - 1),
    )
    kinds = _suitable(learner)
    play = partial(simulate, learner=learner, horizon=horizon, seed=seed, progress=False)
    rounds = np.unique(np.minimum([1, 2, 5, 20, horizon], horizon))
    for kind, k in [(kinds[0], 1), (kinds[0], 5), *((kind, 2) for kind in kinds)]:
        strengths = [np.full(5, 0.5), np.full(5, 0.5), _STRENGTHS, _STRENGTHS[::-1]]
        env = envs.stack(_MODELS[kind](one, k) for one in strengths)
        try:
            few, many = (
                play(env, runs=count, checkpoints=rounds, record="counts").counts.values
                for count in (3, runs if k == 2 else 100)
            )
        except (TypeError, ValueError) as error:
            raise AssertionError(f"with {kind} rewards and k = {k} of 5 arms: {error}") from error
        if not np.array_equal(few, many[:, :3]):
            raise AssertionError("a run changes with the runs beside it; reduce over axis 0 only")
        if k == 2:
            for plain, mirrored in many[:2], many[2:]:
                _check_relabelling(plain, mirrored[..., ::-1], rounds)
    _check_transforms(learner, _MODELS[kinds[0]](_STRENGTHS, 2), horizon, seed)


def _suitable(learner: Learner) -> list[str]:
    """Every kind of reward that it accepts; users only if it accepts nothing else."""
    names = []
    if isinstance(learner, Learner):
        names = [
            name for name, model in _MODELS.items() if not learner.objection(model(_STRENGTHS, 2))
        ]
    if not names:
        arguments.learner_for(envs.mnl(_STRENGTHS, 2), learner)  # Raises with the reason.
    return [name for name in names if name != "users'"] or names


def _check_transforms(learner: Learner, env: Environment, horizon: int, seed: int) -> None:
    play = jax.jit(jax.vmap(lambda one, key: rollout(env, one, key, horizon), in_axes=(None, 0)))
    if play(learner, jax.random.split(jax.random.key(seed), 8)).failed.any():
        raise AssertionError("under jit and vmap it meets a NaN or does not show k arms")


def _check_relabelling(plain: np.ndarray, mirrored: np.ndarray, rounds: np.ndarray) -> None:
    """Compare counts ``[run, t, arm]`` with those of the same arms numbered backwards."""
    error = np.sqrt((plain.var(0, ddof=1) + mirrored.var(0, ddof=1)) / len(plain))
    plain, mirrored = plain.mean(0), mirrored.mean(0)
    for when, arm in np.argwhere(abs(plain - mirrored) > _STANDARD_ERRORS * error):
        raise AssertionError(
            f"it favours arms by their number: by round {rounds[when]} the same arm is shown "
            f"{plain[when, arm]:.3g} times as arm {arm} but {mirrored[when, arm]:.3g} times as arm "
            f"{len(_STRENGTHS) - 1 - arm}; break ties with prism_jax.top_k"
        )
