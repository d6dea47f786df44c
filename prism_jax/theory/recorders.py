"""Recorders for the quantities in the proof of Theorem 3."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from prism_jax.core import Environment, Problem, Recorder, Round, Sum
from prism_jax.core.lanes import fold, set_rows, sums_before, take, total
from prism_jax.engine.recorders import Index, IndexRecorder, Played, Rho
from prism_jax.theory import models
from prism_jax.theory.bounds import best_arms
from prism_jax.theory.prism import check


def diagnostics(env: Environment) -> dict[str, Recorder]:
    """A value for ``record=`` on this `env`.

    It adds `index`, `played`, `rho`, and for each arm of the best set `t_l`, the last round so far
    with rho at or above the arm's mean, and `t_l_prime`, the rounds up to then on that set.
    Those two are 0 for other arms. Among tied best sets, it is ``check(env).best_set``.
    """
    levels = np.full(models.single(env).n, np.nan)  # No rho is at or above NaN.
    np.put(levels, *best_arms(check(env)))
    return {
        "index": Index(),
        "played": Played(),
        "rho": Rho(),
        **stopping_times(levels, ~np.isnan(levels)),
    }


def stopping_times(levels: Any, is_best: Any) -> dict[str, Recorder]:
    """t_l and t'_l for each of `levels`, where `is_best` marks the arms of the one best set."""
    return {
        "t_l": RoundsAbove(levels, required=np.zeros_like(is_best)),
        "t_l_prime": RoundsAbove(levels, required=is_best),
    }


class RoundsAbove(IndexRecorder):
    """For each of `levels`, the rounds with rho at or above it that show every `required` arm."""

    levels: Any
    required: Any

    def init(self, problem: Problem) -> tuple[Array, Array]:
        return jnp.float32(jnp.inf), jnp.zeros(len(self.levels), jnp.int32)

    def update(self, state: tuple[Array, Array], played: Round) -> tuple[Array, Array]:
        rho, missed = self.rho(state[0], played), total(jnp.int32(self.required & ~played.mask))
        return rho, state[1] + ((rho >= self.levels) & (missed == 0))

    def read(self, state: tuple[Array, Array]) -> Array:
        return state[1]


class LossesAbove(IndexRecorder):
    """``[3, l]``, summed over rounds up to t_l: regret, the best arms left out, and their means.

    `means` has each arm's mean in the best set, and `levels` has those k in falling order.
    """

    levels: Any
    means: Any
    is_best: Any

    def init(self, problem: Problem) -> tuple[Array, Sum]:
        return jnp.float32(jnp.inf), Sum.zeros(3, problem.k)

    def update(self, state: tuple[Array, Sum], played: Round) -> tuple[Array, Sum]:
        rho, missed = self.rho(state[0], played), jnp.float32(self.is_best & ~played.mask)
        losses = jnp.stack([played.gap, total(missed), total(missed * self.means)])
        return rho, state[1].add(jnp.where(rho >= self.levels, losses[:, None], 0))

    def read(self, state: tuple[Array, Sum]) -> Sum:
        return state[1]


class Slacks(NamedTuple):
    """How far inside its limit each claim about single rounds is.

    The first five are in confidence radii, ``B sqrt(alpha ln T / N_i)``, and the rest in rhos.
    """

    lemma5: Any
    lemma9: Any
    corollary10: Any
    corollary11: Any
    lemma12: Any
    lemma6_upper: Any
    lemma6_lower: Any


class LeastSlacks(IndexRecorder):
    """The least of each of `Slacks` over all rounds and arms; inf if it never applied."""

    model: Any
    means: Any
    is_best: Any

    def init(self, problem: Problem) -> tuple[Array, Sum, Slacks]:
        slacks = Slacks(*[jnp.full(problem.n, jnp.inf, jnp.float32)] * len(Slacks._fields))
        return jnp.float32(jnp.inf), Sum.zeros(problem.n), slacks

    def update(self, state: tuple[Array, Sum, Slacks], played: Round) -> tuple[Array, Sum, Slacks]:
        before, expected, least = state
        index, rho = self.index(played), self.rho(before, played)
        tally, problem = played.state.tally, played.state.problem
        exploration = self.learner.alpha * jnp.log(jnp.float32(problem.horizon))
        per_radius = jnp.sqrt(tally.pulls / exploration) / problem.bound
        per_pull = 1 / tally.pulls
        optimism = (index - expected.high * per_pull) * per_radius
        seen, benched = tally.pulls > 0, ~played.mask & (rho < jnp.inf)
        # Lemma 12 is about the set shown: a benched arm fails it even when it ties with rho.
        standing = jnp.where(played.mask, index - rho, rho - self.means) * per_radius
        claims = Slacks(
            lemma5=(seen & self.is_best, (index - self.means) * per_radius),
            lemma9=(seen, 1 - abs(tally.total - expected.high) * per_pull * per_radius),
            corollary10=(seen, optimism),
            corollary11=(seen, 2 - optimism),
            lemma12=(seen & self.is_best & (rho < self.means), standing),
            lemma6_upper=(benched, 1 - index / rho),
            lemma6_lower=(benched & seen, index / rho - 1 + per_pull),
        )
        lowered = (
            jnp.where(applies, jnp.minimum(old, slack), old)
            for old, (applies, slack) in zip(least, claims)
        )
        return rho, expected.add(_shown_means(self.model, played.mask)), Slacks(*lowered)

    def read(self, state: tuple[Array, Sum, Slacks]) -> Array:
        return jnp.stack([fold(jnp.minimum, slack) for slack in state[2]])


def _shown_means(model: Environment, mask: Bool[Array, "arm"]) -> Float[Array, "arm"]:
    """Each arm's mean in the set shown, or 0."""
    tile = mask[:, None]  # Of this one run.
    slots = sums_before(jnp.int32(tile))
    means, _ = model.expectation(jnp.zeros(1, jnp.int32))(tile, set_rows(slots, model.k))
    return jnp.where(mask, jnp.float32(take(means, slots)[:, 0]), 0)
