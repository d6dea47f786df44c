"""`safe_rounds` is the inverse of the index."""

import jax.numpy as jnp
import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

import prism_jax as pj
from prism_jax.core import Context, Tally
from prism_jax.core.x64 import enable_x64


def powers(low, high):
    return st.floats(low, high).map(lambda x: 10.0**x)


def counts(high):
    return powers(0, high).map(np.floor)


def arm(alpha, horizon, bound, pulls, wins):
    """An arm's index after so many more rounds with no reward, and its safe rounds for a bar."""
    learner = pj.learners.UCB(alpha)
    context = Context(np.nan, np.float64(horizon), np.float64(bound), 1, 1, None)

    def index(more):
        with enable_x64():
            return float(learner.index(Tally(np.float64(pulls + more), wins * bound), context))

    def safe(bar):
        with enable_x64():
            tally = Tally(np.float64(pulls), wins * bound)
            return float(learner.safe_rounds(tally, context, jnp.float64(bar)))

    return index, safe


@settings(max_examples=200)
@given(
    alpha=st.just(0.0) | powers(-3, 2),
    horizon=counts(13),
    bound=powers(-12, 12),
    pulls=counts(12),
    mean=st.floats(0, 1),
    more=st.just(0.0) | counts(12),
    between=st.just(0.0) | st.floats(0, 1),
)
@example(alpha=0.0, horizon=9, bound=1, pulls=2, mean=0.5, more=0, between=0)
@example(alpha=0.0, horizon=9, bound=1, pulls=2, mean=0, more=5, between=0)
def test_it_stops_short_of_the_bar_by_one_round_at_most(
    alpha, horizon, bound, pulls, mean, more, between
):
    index, safe = arm(alpha, horizon, bound, pulls, np.floor(mean * pulls))
    bar = index(more + between)  # With `between` 0, an exact tie.
    rounds = safe(bar)
    assert rounds == int(rounds) >= 0
    assert rounds == 0 or index(rounds - 1) > bar
    assert index(rounds + 1) <= bar


def test_bars_out_of_reach():
    _, safe = arm(0, 100, 1, pulls=10, wins=3)
    assert (safe(0), safe(0.31), safe(0.25)) == (np.inf, 0, 2)
