"""Winner Beats All (Agarwal, Johnson and Agarwal, 2020), recalled from the source."""

from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from prism_jax.core import Environment, Feedback, Learner, Noise, Problem, Recorder, Round, top_k
from prism_jax.core.lanes import any_row, materialize, pick, total
from prism_jax.core.logs import log1p

_MAX_ARMS = 5000


class Duels(NamedTuple):
    """``wins[i, j]`` counts the rounds that i won while j was shown."""

    problem: Problem
    wins: Int[Array, "arm arm run"]
    active: Bool[Array, "arm run"]
    done: Bool[Array, "arm run"]
    anchor: Bool[Array, "arm run"]
    challenged: Bool[Array, "run"]


class WinnerBeatsAll(Learner):
    """Show an anchor, the arm that beats the most others, with challengers that it beats.

    A sweep gives each active arm one turn. An arm sits a sweep out if the `evidence` against it is
    at least ln t. Filling up with inactive arms, and ignoring rounds with no winner, are ours. It
    seeks one best arm, not a best set, so set regret may be linear; record `Anchor` to judge it.
    With k = 1 it sees no duels and plays uniformly.
    """

    c: float = 1.0
    accepts: ClassVar[tuple[str, ...]] = ("one_winner",)
    batched: ClassVar[bool] = True

    class Anchor(Recorder):
        """The anchor's number."""

        def init(self, problem: Problem) -> Array:
            return jnp.int32(0)

        def update(self, state: Array, played: Round) -> Array:
            return jnp.int32(played.state.anchor.argmax())

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("c", 1e-30)

    def objection(self, env: Environment) -> str | None:
        if env.n > _MAX_ARMS:
            return (
                f"compares all pairs in every round; its limit is n = {_MAX_ARMS:,}, not {env.n:,}"
            )
        return super().objection(env)

    def evidence(self, wins: Int[Array, "arm arm run"]) -> Float[Array, "arm run"]:
        """Over the rivals that beat an arm, the sum of ``max(0, duels kl(P, 1/2) - ln(n c))``."""
        lost, won = jnp.float32(wins), jnp.float32(materialize(wins.swapaxes(0, 1)))
        lead = (lost - won) / jnp.maximum(lost + won, 1)
        divergence = lost * log1p(lead) + jnp.where(won > 0, won * log1p(-lead), 0)
        excess = jnp.maximum(divergence - jnp.log(len(wins) * self.c), 0)
        return materialize(total(materialize(jnp.where(lost > won, excess, 0))))

    def init(self, problem: Problem, noise: Noise) -> Duels:
        wins = jnp.zeros((problem.n, problem.n, *problem.horizon.shape), jnp.int32)
        nobody = wins[0] > 0
        return Duels(problem, wins, nobody, nobody, nobody, nobody[0])

    def select(self, state: Duels, t: Array, noise: Noise) -> tuple[Array, Duels]:
        others = ~jnp.eye(state.problem.n, dtype=bool)[..., None]
        loses = materialize(jnp.int32(others & (state.wins <= state.wins.swapaxes(0, 1))))

        def challengers(anchor: Array) -> Array:
            return active & ~done & (pick(loses.swapaxes(0, 1), anchor[:, None]) > 0)

        new_sweep = ~state.challenged | ~any_row(state.active & ~state.done)
        evidence = self.evidence(state.wins)
        refuted = (evidence > 0) & (evidence >= jnp.log(jnp.float32(t)))
        active, done = jnp.where(new_sweep, ~refuted, state.active), state.done & ~new_sweep
        keeps_anchor = ~new_sweep & any_row(challengers(state.anchor))
        strongest = top_k(pick(loses, ~done[:, None]), 1, noise)
        anchor = materialize(jnp.where(keeps_anchor, state.anchor, strongest))

        waiting = materialize(challengers(anchor))
        mask = top_k(4 * anchor + 2 * waiting + active, state.problem.k, noise)
        played = mask & waiting
        return mask, Duels(
            state.problem, state.wins, active, done | played, anchor, any_row(played)
        )

    def update(self, state: Duels, t: Array, mask: Array, feedback: Feedback) -> Duels:
        won = materialize(feedback.rewards > 0)
        return state._replace(wins=state.wins + (won[:, None] & mask & ~won))
