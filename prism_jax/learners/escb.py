"""ESCB (Combes, Talebi, Proutiere and Lelarge, 2015)."""

from abc import abstractmethod
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from prism_jax.core import (
    Counts,
    Environment,
    Feedback,
    Learner,
    Noise,
    Problem,
    checks,
    static,
    top_k,
)
from prism_jax.core.lanes import any_row, materialize, total
from prism_jax.core.logs import log1p
from prism_jax.learners import all_sets

ByArm = Float[Array, "arm *run"]


class ESCB(Learner):
    """Try every arm, then show the set with the largest `index`, found by enumeration.

    `exploration` "log" is f(t) = ln t, as in CombinatorialBandits.jl; "theory" is the source's
    ln t + 4 k ln ln t. Its guarantee assumes rewards that are independent across arms.
    """

    exploration: str = static(default="log")
    batched: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.option("exploration", self.exploration, ("log", "theory"))

    @abstractmethod
    def index(self, mean: ByArm, pulls: ByArm, k: int, f: Array) -> Float[Array, "set *run"]:
        """Each set's score, from the arms' means in [0, 1] and their pulls."""

    def objection(self, env: Environment) -> str | None:
        return all_sets.too_many(env)

    def init(self, problem: Problem, noise: Noise) -> Counts:
        return Counts.zeros(problem, problem.n)

    def select(self, state: Counts, t: Array, noise: Noise) -> tuple[Array, Counts]:
        tally, n, k = state.tally, state.problem.n, state.problem.k
        f = jnp.log(jnp.float32(t))
        if self.exploration == "theory":
            f += 4 * k * jnp.log(jnp.maximum(f, 1))
        mean = jnp.minimum(tally.mean / state.problem.bound, 1)
        scores = self.index(mean, jnp.maximum(tally.pulls, 1), k, f)
        untried = state.pulls == 0
        mask, _ = all_sets.best(scores, n, k, noise)
        return jnp.where(any_row(untried), top_k(untried, k, noise), mask), state

    def update(self, state: Counts, t: Array, mask: Array, feedback: Feedback) -> Counts:
        return state.add(mask, feedback.rewards)


class ESCB2(ESCB):
    """A set's index is ``sum(mean) + sqrt(f(t) / 2 sum(1 / pulls))``."""

    def index(self, mean: ByArm, pulls: ByArm, k: int, f: Array) -> Float[Array, "set *run"]:
        return all_sets.sums(mean, k) + jnp.sqrt(f / 2 * all_sets.sums(1 / pulls, k))


class ESCB1(ESCB):
    """A set's index is the largest ``sum(q)`` with ``sum(pulls kl(mean, q)) <= f(t)`` (recalled).

    For a multiplier u, each q solves ``q (1 - q) = u pulls (q - mean)``; we bisect on ln u.
    """

    def index(self, mean: ByArm, pulls: ByArm, k: int, f: Array) -> Float[Array, "set *run"]:
        mean, pulls = (materialize(all_sets.by_set(x, k)) for x in (mean, pulls))

        def solve(log_u: Array) -> tuple[Array, Array]:
            """q and kl(mean, q), in forms that do not cancel."""
            a = materialize(jnp.exp(log_u)) * pulls
            root = jnp.sqrt((1 - a) ** 2 + 4 * a * mean)
            q = materialize(jnp.where(a > 1, 2 * a * mean / (root + a - 1), (1 - a + root) / 2))
            rise = 2 * q * (1 - mean) / (1 + a + root)
            kl = (1 - mean) * log1p(q / a) - mean * log1p(rise / jnp.maximum(mean, 1e-20))
            return q, kl

        def halve(low: Array, step: Array) -> tuple[Array, None]:
            spent = total(materialize(pulls * solve(low + step)[1]))
            return jnp.where(spent > f, low + step, low), None

        steps = jnp.float32(35 * 0.5 ** np.arange(1, 27))  # Float32 resolves no more of them.
        log_u, _ = lax.scan(halve, jnp.full(mean.shape[1:], -25, jnp.float32), steps)
        return total(solve(log_u)[0])
