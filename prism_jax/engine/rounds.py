"""The stepping loop: a tile of runs, played round by round from a state that can be resumed."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt32

from prism_jax.core import (
    Environment,
    Feedback,
    Learner,
    Noise,
    Problem,
    Pull,
    Pytree,
    Recorder,
    Round,
    Sum,
    static,
)
from prism_jax.core.lanes import UNROLL, for_each_run, materialize, total
from prism_jax.core.noise import Key, threefry
from prism_jax.engine import adapter, cpu_kernel
from prism_jax.engine.platforms import Settings

BLOCK = 256  # Rounds between new tie-breaking labels.
_ENVIRONMENT, _LEARNER, _LABELS = range(3)  # Each run's independent streams of noise.


class State(NamedTuple):
    """A tile after some rounds. `shown` is k, or the first other number of arms shown.

    `counted` holds the pulls, unless the learner's own tally already does.
    """

    learner: Any
    regret: Sum
    counted: Int[Array, "arm run"] | None
    last_set: Bool[Array, "arm run"]
    last_gap: Float[Array, "run"]
    shown: Int[Array, "run"]
    recorded: dict[str, Any]

    @property
    def pulls(self) -> Int[Array, "arm run"]:
        return self.learner.pulls if self.counted is None else self.counted


class Tile(Pytree):
    """Runs that advance together. Each one's noise depends only on seed, instance and run.

    `row` and `variant` are as in `Lanes`; by default the instance, and one learner for all.
    """

    env: Environment
    learner: Learner
    recorders: dict[str, Recorder]
    horizon: Int[Array, ""]
    seed: UInt32[Array, "2"]
    instance: Int[Array, "run"]
    run: Int[Array, "run"]
    row: Int[Array, "run"] | None = None
    variant: Int[Array, "run"] | None = None
    fingerprint: str = static(default="")  # Of the computation; a new one makes JAX trace it again.

    def start(self) -> State:
        """The state before round 1."""
        env, lanes = self.env, self.run.shape
        horizon = jnp.broadcast_to(self.horizon, lanes)
        bound = jnp.broadcast_to(env.per_run(self._row, env.bound)[0], lanes)
        problem = Problem(env.n, env.k, env.rewards, horizon, bound, env.users)
        pulls = jnp.zeros((env.n, *lanes), jnp.int32)
        return State(
            learner=adapter.init(self.learner, problem, Noise(self._secret(_LEARNER), 0)),
            regret=Sum.zeros(*lanes),
            counted=None if adapter.keeps_stock_tally(self.learner) else pulls,
            last_set=jnp.zeros((env.n, *lanes), bool),
            last_gap=jnp.zeros(lanes, jnp.float32),
            shown=jnp.full(lanes, env.k, jnp.int32),
            recorded={name: for_each_run(r.init, problem) for name, r in self.recorders.items()},
        )

    def advance(self, state: State, done: Array, stop: Array, settings: Settings) -> State:
        """Play rounds ``done + 1`` to `stop`. Where a run is cut changes none of its bits."""
        loop = partial(Tile._blocks, settings=settings)
        args = self, state, done, stop
        return cpu_kernel.call(loop, *args) if settings.one_kernel else loop(*args)

    def read(self, state: State) -> dict[str, Any]:
        """What is stored at a checkpoint."""
        extras = {k: for_each_run(r.read, state.recorded[k]) for k, r in self.recorders.items()}
        return {"regret": state.regret, **extras}

    @property
    def _row(self) -> Int[Array, "run"]:
        return self.instance if self.row is None else self.row

    def _secret(self, stream: int) -> Key:
        key = threefry(threefry((self.seed[0], self.seed[1]), self.instance, self.run), stream, 0)
        return materialize(key[0]), materialize(key[1])

    def _blocks(self, state: State, done: Array, stop: Array, settings: Settings) -> State:
        def play_block(carry: tuple[Array, State]) -> tuple[Array, State]:
            done, state = carry
            block = Noise(self._secret(_LABELS), lax.div(done, np.int32(BLOCK)))
            labels = block.arm_labels(self.env.n) if self.env.n <= UNROLL else None
            length = jnp.minimum(stop - done, BLOCK - lax.rem(done, np.int32(BLOCK)))
            state = self._play(state, done, length, labels, settings)
            if state.counted is None:  # top_k shows k arms or none, so one sum checks the block.
                complete = total(state.pulls) == (done + length) * self.env.k  # Both may wrap.
                state = state._replace(shown=jnp.where(complete, state.shown, 0))
            return done + length, state

        return lax.while_loop(lambda carry: carry[0] < stop, play_block, (done, state))[1]

    def _play(
        self, state: State, done: Array, length: Array, labels: Array | None, settings: Settings
    ) -> State:
        """Play `length` rounds of one block."""
        play = self.player(labels)

        def play_round(carry: tuple[Array, State], _: None) -> tuple[tuple[Array, State], None]:
            i, state = carry
            after = play(state, done + i + 1)
            if settings.stride > 1:  # The last stride may overshoot.
                after = jax.tree.map(partial(jnp.where, i < length), after, state)
            return (i + 1, after), None

        def play_stride(carry: tuple[Array, State]) -> tuple[Array, State]:
            return lax.scan(play_round, carry, None, settings.stride, unroll=settings.unroll)[0]

        return lax.while_loop(lambda c: c[0] < length, play_stride, (jnp.int32(0), state))[1]

    def player(self, labels: Array | None) -> Callable[[State, Array], State]:
        """The function that plays round t, with what never changes worked out beforehand."""
        pull = self.env.sampler(self._row)
        nature, chance = self._secret(_ENVIRONMENT), self._secret(_LEARNER)
        tile = self._replace(learner=adapter.with_variants(self.learner, self.variant))
        return lambda state, t: tile._round(
            state, t, pull, Noise(nature, t), Noise(chance, t, labels)
        )

    def _round(self, state: State, t: Array, pull: Pull, nature: Noise, chance: Noise) -> State:
        mask, memory = adapter.select(self.learner, state.learner, t, chance, self.env.n)
        rewards, gap, user = pull(mask, nature)
        played = Round(t, mask, rewards, gap, memory)
        recorded = {
            k: adapter.record(r, state.recorded[k], played) for k, r in self.recorders.items()
        }
        if state.counted is not None:
            shown = jnp.where(state.shown == self.env.k, total(mask.astype(jnp.int32)), state.shown)
            state = state._replace(counted=state.counted + mask, shown=shown)
        memory = adapter.update(self.learner, memory, t, mask, Feedback(rewards, user))
        return state._replace(
            learner=adapter.like(state.learner, memory, owner=type(self.learner).__name__),
            regret=state.regret.add(gap),
            last_set=mask,
            last_gap=gap,
            recorded=recorded,
        )


def holds_nan(state: State) -> Bool[Array, "run"]:
    """Whether the learner's state has a NaN, which its own selection may have hidden."""
    lanes = len(state.shown)
    floats = [x for x in jax.tree.leaves(state.learner) if jnp.issubdtype(x.dtype, jnp.floating)]
    flags = (jnp.isnan(x).reshape(-1, lanes if x.ndim else 1).any(0) for x in floats)
    return reduce(jnp.logical_or, flags, jnp.zeros(lanes, bool))
