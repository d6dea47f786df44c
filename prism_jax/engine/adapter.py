"""Call a learner or a recorder on a tile of runs, and hold it to its contract while tracing."""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jaxtyping import Array

from prism_jax.core import Counts, Feedback, IndexLearner, Learner, Noise, Problem, Recorder, Round
from prism_jax.core.lanes import for_each_run


def init(learner: Learner, problem: Problem, noise: Noise) -> Any:
    """The learner's first state, as arrays of fixed types."""
    state = (
        learner.init(problem, noise)
        if learner.batched
        else noise.for_each_run(learner.init, problem)
    )
    return jax.tree.map(lambda x: jnp.asarray(x, jnp.result_type(x)), state)


def select(learner: Learner, state: Any, t: Array, noise: Noise, n: int) -> tuple[Array, Any]:
    """The learner's mask over n arms, and its state."""

    def choose(state: Any, noise: Noise) -> Any:
        return learner.select(state, t, noise)

    result = choose(state, noise) if learner.batched else noise.for_each_run(choose, state)
    mask = result[0] if isinstance(result, tuple) and len(result) == 2 else None
    if not isinstance(mask, Array) or (mask.dtype, mask.shape[:-1]) != (bool, (n,)):
        raise TypeError(
            f"{type(learner).__name__}.select must return (mask, state), where the mask is "
            f"a boolean array with one entry for each of the {n} arms"
        )
    return result


def update(learner: Learner, state: Any, t: Array, mask: Array, feedback: Feedback) -> Any:
    """The learner's state after round t."""

    def learn(state: Any, mask: Array, feedback: Feedback) -> Any:
        return learner.update(state, t, mask, feedback)

    args = state, mask, feedback
    return learn(*args) if learner.batched else for_each_run(learn, *args)


def record(recorder: Recorder, state: Any, played: Round) -> Any:
    """The recorder's state after a round."""

    def fold(state: Any, *seen: Any) -> Any:
        return recorder.update(state, Round(played.t, *seen))

    return like(state, for_each_run(fold, state, *played[1:]), owner=type(recorder).__name__)


def keeps_stock_tally(learner: Learner) -> bool:
    """Whether only the index is the learner's own, so that its counts can be trusted."""
    methods = "init", "select", "update"
    return all(getattr(type(learner), name) is getattr(IndexLearner, name) for name in methods)


def can_vary(learner: Learner) -> bool:
    """Whether runs side by side can each have their own parameters."""
    return (
        isinstance(learner, IndexLearner)
        and keeps_stock_tally(learner)
        and not learner.index_is_batched
    )


def with_variants(learner: Learner, variant: Array | None) -> Learner:
    """A learner that `can_vary`, with each run's own row of its parameters."""
    if variant is None:
        return learner
    return _EachRunsOwn(jax.tree.map(lambda x: jnp.moveaxis(x[variant], 0, -1), learner))


class _EachRunsOwn(IndexLearner):
    learners: IndexLearner
    index_is_batched: ClassVar[bool] = True
    index: ClassVar[Any] = None  # Each run's own is reached through `_score`.

    def _score(self, t: Array, counts: Counts, noise: Noise) -> Array:
        return noise.for_each_run(lambda one, *rest: one._score(t, *rest), self.learners, counts)


def like(before: Any, after: Any, owner: str) -> Any:
    """A new state in the old one's types. In 64-bit mode the two may differ in width alone."""

    def describe(x: Array) -> str:
        return f"{x.dtype}{[*x.shape[:-1]]}".replace("64[", "32[")

    old, new = jax.tree.map(describe, (before, after))
    if jax.tree.flatten(old) != jax.tree.flatten(new):
        raise TypeError(f"{owner} must keep its state's types and shapes, but {old} became {new}")
    return jax.tree.map(lambda x, y: y if y.dtype == x.dtype else y.astype(x.dtype), before, after)
