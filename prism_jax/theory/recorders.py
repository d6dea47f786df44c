"""Recorders for the quantities in the proof of Theorem 3."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from prism_jax.core import Environment, Problem, Recorder, Round, Sum, subsets
from prism_jax.core.lanes import fold, total
from prism_jax.engine.recorders import Index, IndexRecorder, Played, Rho
from prism_jax.envs.flat_gap import FlatGap, _means
from prism_jax.envs.independent import Independent
from prism_jax.envs.mnl import MNL
from prism_jax.theory import models
from prism_jax.theory.bounds import best_arms


def diagnostics(env: Environment) -> dict[str, Recorder]:
    """A value for ``record=`` on this `env`.

    It adds `index`, `played`, `rho`, and for each arm of the best set `t_l`, the last round so far
    with rho at or above the arm's mean, and `t_l_prime`, the rounds up to then on a best set.
    Those two are 0 for other arms.
    """
    levels = np.full(models.single(env).n, np.nan)  # No rho is at or above NaN.
    np.put(levels, *best_arms(env))
    return {
        "index": Index(),
        "played": Played(),
        "rho": Rho(),
        "t_l": RoundsAbove(levels, off_best=True),
        "t_l_prime": RoundsAbove(levels, off_best=False),
    }


class RoundsAbove(IndexRecorder):
    """For each of `levels`, the rounds with rho at or above it. Those on a set that is not best
    count only with `off_best`.
    """

    levels: Any
    off_best: Any

    def init(self, problem: Problem) -> tuple[Array, Array]:
        return jnp.float32(jnp.inf), jnp.zeros(len(self.levels), jnp.int32)

    def update(self, state: tuple[Array, Array], played: Round) -> tuple[Array, Array]:
        rho = self.rho(state[0], played)
        return rho, state[1] + ((rho >= self.levels) & ((played.gap == 0) | self.off_best))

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


def _shown_means(model: Any, mask: Bool[Array, "arm"]) -> Float[Array, "arm"]:
    """Each arm's mean in the set shown, or 0, for a closed form that has one, or a table."""
    if isinstance(model, MNL):
        weights = jnp.where(mask, model.weights, 0)
        means = model.bound * weights / (model.outside + total(weights))
    elif isinstance(model, Independent):
        means = model.means
    elif isinstance(model, FlatGap):
        outsiders = model.k - total(jnp.int32(mask[: model.k]))
        dials = model.level, model.lead, model.violation
        means = jnp.where(jnp.arange(model.n) < model.k, *_means(jnp, outsiders, model.k, *dials))
    else:
        rank, slots = subsets.rank_and_slots(mask[:, None], model.k)
        means = model.means.ravel().at[rank[0] * model.k + slots[:, 0]].get(mode="clip")
    return jnp.where(mask, means, 0)
