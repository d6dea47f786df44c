"""The leaping loop: a tile of runs, each of which skips the rounds that cannot change its set.

Benched arms' indices are frozen. While every shown arm's would stay above the best of them even
with no reward, the set is fixed, and those rounds' rewards are one draw. All of it is float64,
which counts exactly to 9e15.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from prism_jax.core import Context, Expect, Noise, Tally, lanes, top_k
from prism_jax.core.binomial import binomial, multinomial
from prism_jax.core.index import score
from prism_jax.core.lanes import UNROLL, fold, materialize, set_rows, sums_before, take
from prism_jax.core.noise import threefry
from prism_jax.engine.rounds import BLOCK, Tile

_STREAM = 3  # Stepping has those before it.
_ROUNDING = 2.0**-49  # Indices this close, relative to their size, differ by rounding alone.


class State(NamedTuple):
    """A tile after so many `leaps`, of which a run that has finished sits out the rest.

    The last one played rounds ``began + 1`` to `done`. `regret` is from before it, and `bar` is
    the best index that it benched, or 0 if that was not finite.
    """

    leaps: Int[Array, ""]
    pulls: Float[Array, "arm run"]
    wins: Float[Array, "arm run"]
    began: Float[Array, "run"]
    done: Float[Array, "run"]
    regret: Float[Array, "run"]
    bar: Float[Array, "run"]
    last_set: Bool[Array, "arm run"]
    last_gap: Float[Array, "run"]


class _Timeless(Context):
    """An index that reads the round or draws noise moves while benched, so it cannot leap."""

    def __getattribute__(self, name: str) -> Any:
        if name in ("t", "noise"):
            raise TypeError(f"a learner that reads context.{name} must not define safe_rounds")
        return super().__getattribute__(name)


class LeapingTile(Tile):
    """Runs that leap together, each by its own length. Every recorder counts pulls."""

    def start(self) -> Any:
        arms, runs = jnp.zeros((self.env.n, len(self.run))), jnp.zeros(len(self.run))
        return State(jnp.int64(0), arms, arms, runs, runs, runs, runs, arms > 0, runs)

    def read(self, state: Any, t: Any = 0) -> dict[str, Any]:
        """What is stored for round t, which lies within each run's last leap."""
        counts = (state.pulls - (state.done - t) * state.last_set).astype(jnp.int64)
        regret = state.regret + (t - state.began) * state.last_gap
        return {"regret": regret, **dict.fromkeys(self.recorders, counts)}

    def leap_past(
        self, state: State, stops: Float[Array, "row run"], leaps: Array
    ) -> tuple[State, dict[str, Any], Bool[Array, "row run"]]:
        """Leap until the state has made `leaps`, or has been read once for each row of `stops`.

        Those hold each run's next checkpoints, then inf. Whenever some runs pass theirs, the
        tile is read into a new row, and the flags returned say for which runs.
        """
        player = self._players()

        def unfinished(carry: tuple[Any, ...]) -> Array:
            row, state, _, stop, _ = carry
            return (row < len(stops)) & (state.leaps < leaps) & jnp.isfinite(stop).any()

        def to_next_reading(carry: tuple[Any, ...]) -> tuple[Any, ...]:
            row, state, passed, stop, rows = carry
            end = jnp.minimum((state.leaps // BLOCK + 1) * BLOCK, leaps)
            state = lax.while_loop(
                lambda state: (state.leaps < end) & (state.done < stop).all(),
                player(state.leaps // BLOCK),
                state,
            )
            due = state.done >= stop
            store = partial(lax.dynamic_update_index_in_dim, index=row, axis=0)
            rows = jax.tree.map(store, rows, (self.read(state, stop), due))
            return row + due.any(), state, passed + due, take(stops, (passed + due)[None])[0], rows

        first = self.read(state), state.done < 0
        rows = jax.tree.map(lambda x: jnp.zeros((len(stops), *x.shape), x.dtype), first)
        start = jnp.int32(0), state, jnp.zeros_like(self.run), stops[0], rows
        _, state, _, _, (values, due) = lax.while_loop(unfinished, to_next_reading, start)
        return state, values, due

    def player(self, labels: Array | None) -> Callable[[Any, Array], Any]:
        """The function that makes one leap of a given block, for `inspect`."""
        return lambda state, block: self._players()(block)(state)

    def _players(self) -> Callable[[Array], Callable[[State], State]]:
        """From a block of leaps, which share a key and tie-breaking labels, to their function."""
        expect, secret = self.env.expectation(self._row), self._secret(_STREAM)
        bound = jnp.broadcast_to(self.env.per_run(self._row, self.env.bound)[0], self.run.shape)

        def player(block: Array) -> Callable[[State], State]:
            first, second = map(materialize, threefry(secret, block, 0))
            n, key = self.env.n, (first, second)
            labels = Noise(key, BLOCK).arm_labels(n) if n <= UNROLL else None
            return lambda state: self._leap(
                state, expect, bound, Noise(key, lax.rem(state.leaps, BLOCK), labels)
            )

        return player

    def _leap(self, state: State, expect: Expect, bound: Array, noise: Noise) -> State:
        env, tally = self.env, Tally(state.pulls, state.wins * bound)
        index = materialize(self._ask(lambda one, x, c: score(one, x, c, x.pulls), tally, bound))
        mask = materialize(select(index, state.bar, env.k, noise))
        bar = materialize(fold(jnp.maximum, jnp.where(mask, -jnp.inf, index)))
        is_finite, rounds = jnp.isfinite(bar), self.horizon - state.done
        if env.k < env.n:
            safe = self._ask(lambda one, *given: one.safe_rounds(*given), tally, bound, bar)
            safe = materialize(fold(jnp.minimum, materialize(jnp.where(mask, safe, jnp.inf))))
            rounds = jnp.minimum(rounds, jnp.where(is_finite & (safe > 1), jnp.floor(safe), 1))
        rounds = materialize(rounds)

        slots = materialize(sums_before(mask.astype(jnp.int32)))
        means, gap = expect(mask, set_rows(slots, env.k))
        draw = multinomial if env.rewards == "one_winner" else binomial
        wins = take(draw(rounds, materialize(means / bound), noise), slots)
        return State(
            leaps=state.leaps + 1,
            pulls=state.pulls + jnp.where(mask, rounds, 0),
            wins=state.wins + jnp.where(mask, wins, 0),
            began=state.done,
            done=state.done + rounds,
            regret=state.regret + (state.done - state.began) * state.last_gap,
            bar=jnp.where(is_finite, bar, 0),
            last_set=jnp.where(rounds > 0, mask, state.last_set),
            last_gap=jnp.where(rounds > 0, gap, state.last_gap),
        )

    def _ask(self, question: Callable[..., Array], tally: Tally, bound: Array, *more: Array) -> Any:
        """``question(learner, tally, context, *more)`` for each run."""

        def ask(variant: Array | None, tally: Tally, bound: Array, *more: Array) -> Array:
            learner = jax.tree.map(lambda x: x if variant is None else x[variant], self.learner)
            context = _Timeless(None, self.horizon, bound, self.env.n, self.env.k, None)  # type: ignore[arg-type]
            return question(learner, tally, context, *more)

        given: Any = self.variant, tally, bound, *more
        batched = getattr(self.learner, "index_is_batched", False)
        return ask(*given) if batched else lanes.for_each_run(ask, *given)


def select(index: Float[Array, "arm run"], bar: Array, k: int, noise: Noise) -> Array:
    """`top_k` of float64 indices, given the last leap's `bar`.

    The tolerance of `top_k` is millions of rounds wide at T = 10^12. But benched arms are at or
    below the bar, and a leap leaves no shown arm more than one round's fall below it. So measured
    from the bar, only indices within 7.6e-6 of that fall can tie.
    """
    lead = index - bar
    return top_k(jnp.where(abs(lead) <= _ROUNDING * abs(bar), 0, lead), k, noise)
