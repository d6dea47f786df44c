"""The statistics that `record=` knows by name."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from prism_jax.core import IndexLearner, Learner, Problem, Recorder, Round, Sum, checks
from prism_jax.core.lanes import fold


class Pulls(Recorder):
    """How often each arm has been shown."""

    def init(self, problem: Problem) -> Array:
        return jnp.zeros(problem.n, jnp.int32)

    def update(self, state: Array, played: Round) -> Array:
        return state + played.mask


class Played(Recorder):
    """The set shown in the checkpoint's round."""

    def init(self, problem: Problem) -> Array:
        return jnp.zeros(problem.n, bool)

    def update(self, state: Array, played: Round) -> Array:
        return played.mask


class Reward(Recorder):
    """Each arm's drawn rewards, summed."""

    def init(self, problem: Problem) -> Sum:
        return Sum.zeros(problem.n)

    def update(self, state: Sum, played: Round) -> Sum:
        return state.add(played.rewards)


class IndexRecorder(Recorder):
    """A statistic of the indices of the learner that plays, which the engine fills in."""

    _: KW_ONLY
    learner: Any = None

    def index(self, played: Round) -> Float[Array, "arm"]:
        """The scores that chose this round's set, computed again from the learner's counts."""
        learner, name = self.learner, type(self.learner).__name__
        if not isinstance(learner, IndexLearner) or type(learner).select is not IndexLearner.select:
            raise TypeError(f"recording indices needs an IndexLearner such as UCB, not {name}")
        no_noise: Any = _NoNoise(name)
        if not learner.index_is_batched:
            return jnp.float32(learner._score(played.t, played.state, no_noise))
        as_tile = jax.tree.map(lambda x: x[..., None], played.state)
        return jnp.float32(learner._score(played.t, as_tile, no_noise)[:, 0])

    def rho(self, before: Float[Array, ""], played: Round) -> Float[Array, ""]:
        """The paper's rho(t), from rho(t - 1)."""
        shown = jnp.where(played.mask, self.index(played), jnp.inf)
        return jnp.minimum(before, fold(jnp.minimum, shown))


class _NoNoise:
    def __init__(self, learner: str) -> None:
        self.learner = learner

    def __getattr__(self, name: str) -> Any:
        raise TypeError(
            f"recording indices needs ones that are not random, as {self.learner}'s are"
        )


class Index(IndexRecorder):
    """Each arm's index when the checkpoint's set was chosen."""

    def init(self, problem: Problem) -> Array:
        return jnp.zeros(problem.n, jnp.float32)

    def update(self, state: Array, played: Round) -> Array:
        return self.index(played)


class Rho(IndexRecorder):
    """rho(t): the lowest index that any shown arm has had, over every round so far."""

    def init(self, problem: Problem) -> Array:
        return jnp.float32(jnp.inf)

    def update(self, state: Array, played: Round) -> Array:
        return self.rho(state, played)


BY_NAME = {
    "counts": Pulls(),
    "played": Played(),
    "reward": Reward(),
    "index": Index(),
    "rho": Rho(),
}


def named_recorders(record: Any, taken: tuple[str, ...], learner: Learner) -> dict[str, Recorder]:
    """Recorders from a built-in name, a list of them, or a dict from new names to either."""
    if not isinstance(record, Mapping):
        names = record if isinstance(record, list | tuple | set) else [record]
        if any(isinstance(name, Recorder) for name in names):
            raise TypeError(
                'record needs a name for your recorder: write record={"name": recorder}'
            )
        record = {checks.option("record", name, BY_NAME): name for name in names}
    recorders = {}
    for name, recorder in record.items():
        if not (isinstance(name, str) and name.isidentifier()) or name in taken:
            raise ValueError(
                f"record's names must be identifiers other than {', '.join(taken)}, not {name!r}"
            )
        known = isinstance(recorder, Recorder)
        recorders[name] = recorder if known else BY_NAME[checks.option("record", recorder, BY_NAME)]
    return {
        name: one._replace(learner=learner) if isinstance(one, IndexRecorder) else one
        for name, one in recorders.items()
    }
