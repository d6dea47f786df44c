"""Index learners: a formula over each arm's tally, then the top k."""

from abc import abstractmethod
from functools import partial
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from prism_jax.core.learner import Feedback, Learner, Problem
from prism_jax.core.noise import Noise
from prism_jax.core.selection import top_k
from prism_jax.core.tally import Counts, Tally


class Context(NamedTuple):
    """The round (counted from 1), the problem, and this round's random numbers."""

    t: Float[Array, ""]
    horizon: Float[Array, ""]
    bound: Float[Array, ""]
    n: int
    k: int
    noise: Noise


class IndexLearner(Learner):
    """Show the k arms with the largest `index`, ties broken at random.

    An arm that was never shown has index +inf, unless `tries_each_arm_first` is false. With
    `index_is_batched`, `index` gets ``[arm, run]`` arrays, which is faster if it has a loop.
    """

    batched: ClassVar[bool] = True
    tries_each_arm_first: ClassVar[bool] = True
    index_is_batched: ClassVar[bool] = False

    @abstractmethod
    def index(self, tally: Tally, context: Context) -> Float[Array, "arm"]:
        """Each arm's score, for one run."""

    def safe_rounds(
        self, tally: Tally, context: Context, bar: Float[Array, ""]
    ) -> Float[Array, "arm"]:
        """For leaping: how many rounds in a row each arm would start with its index above the
        finite `bar`, if it were shown in all of them and earned nothing. Too few is safe.

        Defining it promises that an arm's index depends on its own tally and not on the round
        or on noise, and that a reward never lowers it. A learner without it steps, as does a
        subclass that changes anything else about how arms are chosen.
        """
        raise NotImplementedError

    def init(self, problem: Problem, noise: Noise) -> Counts:
        return Counts.zeros(problem, problem.n)

    def select(
        self, state: Counts, t: Array, noise: Noise
    ) -> tuple[Bool[Array, "arm run"], Counts]:
        rate = partial(self._score, t)
        scores = rate(state, noise) if self.index_is_batched else noise.for_each_run(rate, state)
        return top_k(scores, state.problem.k, noise), state

    def update(
        self, state: Counts, t: Array, mask: Bool[Array, "arm run"], feedback: Feedback
    ) -> Counts:
        return state.add(mask, feedback.rewards)

    def _score(self, t: Array, counts: Counts, noise: Noise) -> Float[Array, "arm"]:
        problem = counts.problem
        now, horizon = jnp.float32(t), jnp.float32(problem.horizon)
        context = Context(now, horizon, problem.bound, problem.n, problem.k, noise)
        return score(self, counts.tally, context, counts.pulls)


def score(learner: IndexLearner, tally: Tally, context: Context, pulls: Array) -> Array:
    """The learner's index, or +inf for an arm that it has yet to try."""
    index = learner.index(tally, context)
    if jnp.shape(index) != pulls.shape:
        raise ValueError(
            f"{type(learner).__name__}.index must return one score per arm, shape "
            f"{pulls.shape}, not {jnp.shape(index)}"
        )
    return jnp.where(pulls > 0, index, jnp.inf) if learner.tries_each_arm_first else index
