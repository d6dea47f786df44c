"""MaxMin-EM, our bandit rendering of MaxMin-RLHF (Chakraborty et al., 2024)."""

import math
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int

from prism_jax.core import (
    Environment,
    Feedback,
    Learner,
    Noise,
    Problem,
    checks,
    static,
    subsets,
    top_k,
)
from prism_jax.core.lanes import for_each_run, materialize, pick, row_numbers
from prism_jax.core.mixture import Choices, Mixture, em_step
from prism_jax.learners import all_sets


class Beliefs(NamedTuple):
    """Each user has a row of records: how many `rounds` had this `outcome`, coded as
    ``rank of the set * (k + 1) + the winner's slot``, with slot k for no winner.
    """

    problem: Problem
    mixture: Mixture
    best: Bool[Array, "arm run"]
    outcome: Int[Array, "user record run"]
    rounds: Int[Array, "user record run"]
    visits: Int[Array, "user run"]


class MaxMinEM(Learner):
    """Fit a mixture of `groups` MNLs to each user's choices, and show the set that is best for the
    worst-off group; with probability `explore`, and before the first fit, show a random set.

    The source is an offline method with no bandit algorithm; only its EM over annotators (`hard`
    there, which often loses a small group) and its max-min goal are kept. We run `steps` EM steps
    after each `every` rounds and leave out groups with under half a user. Each user has `memory`
    records: counts of all their rounds if every outcome fits, else their latest rounds. Its goal is
    not the best mean, so expect linear regret, and judge it by the environment's `worst_group`.
    """

    groups: int = static(default=2)
    explore: float = 0.1
    hard: bool = static(default=False)
    every: int = 100
    steps: int = static(default=10)
    memory: int = static(default=128)
    accepts: ClassVar[tuple[str, ...]] = ("one_winner",)
    batched: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("explore", 0, 1)
        self.require("every", 1)
        for name, most in ("groups", 64), ("steps", 10_000), ("memory", 2**20):
            object.__setattr__(self, name, checks.integer(name, getattr(self, name), 1, most))
        if not isinstance(self.hard, bool):
            raise TypeError(f"hard must be True or False, not {self.hard!r}")

    def objection(self, env: Environment) -> str | None:
        anonymous = None if env.users else "needs user ids, which only envs.mixed_mnl supplies"
        return super().objection(env) or anonymous or all_sets.too_many(env)

    def init(self, problem: Problem, noise: Noise) -> Beliefs:
        n, runs = problem.n, problem.horizon.shape
        shares = jnp.full((self.groups, *runs), 1 / self.groups, jnp.float32)
        mixture = Mixture(shares, jnp.exp(noise.normal(self.groups, n)))  # Equal starts never part.
        records = min(self._outcomes(problem), self.memory)
        zeros = jnp.zeros((problem.users, records, *runs), jnp.int32)
        return Beliefs(problem, mixture, jnp.zeros((n, *runs), bool), zeros, zeros, zeros[:, 0])

    def select(self, state: Beliefs, t: Array, noise: Noise) -> tuple[Array, Beliefs]:
        n, k, ties = state.problem.n, state.problem.k, noise.fork()

        def refit() -> tuple[Mixture, Array]:
            records = state.outcome, state.rounds
            mixture = for_each_run(lambda *args: self._fit(n, k, *args), state.mixture, *records)
            mass = all_sets.sums(mixture.weights.swapaxes(0, 1), k)
            counted = mixture.shares >= jnp.minimum(
                0.5 / state.problem.users, mixture.shares.max(0)
            )
            return mixture, all_sets.best(jnp.where(counted, mass, jnp.inf).min(1), n, k, ties(0))[
                0
            ]

        is_due = (t > 1) & ((t - 1) % self.every == 0)
        mixture, best = lax.cond(is_due, refit, lambda: (state.mixture, state.best))
        mask = top_k(best & (noise.uniform() >= self.explore), k, noise)
        return mask, state._replace(mixture=mixture, best=best)

    def update(self, state: Beliefs, t: Array, mask: Array, feedback: Feedback) -> Beliefs:
        k, (_, records, runs) = state.problem.k, state.rounds.shape
        rank, slots = subsets.rank_and_slots(mask, k)
        outcome = rank * (k + 1) + k + pick(slots - k, feedback.rewards > 0)
        user = jnp.int32(feedback.user)
        is_user = row_numbers(state.visits) == user
        counts_all = records == self._outcomes(state.problem)
        record = outcome if counts_all else pick(state.visits, is_user) % records
        # Flat indices let XLA write in place.
        at = materialize((user * records + record) * runs + jnp.arange(runs, dtype=jnp.int32))
        rounds = state.rounds.ravel().at[at]
        return state._replace(
            outcome=state.outcome.ravel().at[at].set(outcome).reshape(state.outcome.shape),
            rounds=(rounds.add(1) if counts_all else rounds.set(1)).reshape(state.rounds.shape),
            visits=state.visits + is_user,
        )

    def _outcomes(self, problem: Problem) -> int:
        return math.comb(problem.n, problem.k) * (problem.k + 1)

    def _fit(self, n: int, k: int, mixture: Mixture, outcome: Array, rounds: Array) -> Mixture:
        """One run's EM steps."""
        rank, slot = jnp.divmod(outcome, k + 1)
        arms, rounds = jnp.asarray(all_sets.arms_of(n, k).T)[rank], jnp.float32(rounds)
        shown = jax.nn.one_hot(arms, n, dtype=jnp.float32)
        won = jnp.where((jnp.arange(k) == slot[..., None])[..., None], shown, 0).sum(-2)
        choices = Choices(shown.sum(-2), rounds, (rounds[..., None] * won).sum(1))
        steps = np.int32(0), np.int32(self.steps)
        return lax.fori_loop(*steps, lambda _, fit: em_step(fit, choices, self.hard), mixture)
