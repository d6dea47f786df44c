from functools import partial

import jax
import numpy as np
import pytest
from support import Fixed, assert_frequency

import prism_jax as pj
from prism_jax.core import TIE_TOLERANCE, Noise

# The sorting network, repeated passes, passes over gathered groups, and bisection.
SHAPES = [
    (67, 66),
    (90, 59),
    (1, 1),
    (2, 1),
    (7, 3),
    (20, 19),
    (64, 5),
    (65, 3),
    (130, 2),
    (1001, 10),
    (100, 40),
    (70, 70),
]


@partial(jax.jit, static_argnums=1)
def _top_k(scores, k):
    return pj.top_k(scores, k, Noise.from_key(jax.random.key(0), *scores.shape[1:]))


def top_k(scores, k):
    return np.asarray(_top_k(np.asarray(scores, np.float32), k))


@pytest.mark.parametrize(("n", "k"), SHAPES)
def test_orders_every_float_and_flags_nan(n, k):
    rng, largest = np.random.default_rng(n), np.finfo(np.float32).max
    special = [-np.inf, -largest, -1, -1e-30, -0.0, 0.0, 1e-30, 1, largest, np.inf]
    close = 1 + 1.05 * TIE_TOLERANCE * rng.integers(0, n + 1, (n, 100))
    wide = rng.normal(size=(n, 100)) * 10.0 ** rng.integers(-20, 20, (n, 100))
    lowest = rng.choice([-np.inf, -largest], (n, 50), p=[1 - k / 2 / n, k / 2 / n])
    scores = np.hstack([rng.choice(special, (n, 100)), close, -close, wide, lowest])
    scores = scores.astype(np.float32)
    has_nan = np.arange(scores.shape[1]) % 7 == 0
    scores[rng.integers(n, size=has_nan.sum()), has_nan] = rng.choice(
        [np.nan, -np.nan], has_nan.sum()
    )

    mask = top_k(scores, k)
    np.testing.assert_array_equal(mask.sum(0), np.where(has_nan, 0, k))
    for column, shown in zip(scores.T[~has_nan], mask.T[~has_nan]):
        np.testing.assert_allclose(np.sort(column[shown]), np.sort(column)[-k:], rtol=TIE_TOLERANCE)


def test_the_tolerance_is_within_its_promise():
    assert TIE_TOLERANCE <= 1e-5


@pytest.mark.parametrize("n", [10, 64, 200])
@pytest.mark.parametrize("level", [np.inf, 0.0, -2.5])
def test_tied_arms_and_pairs_are_equally_likely(n, level):
    tied, trials = np.array([0, 1, 2, 4, n // 2, n - 1]), 40_000
    scores = np.full((n, trials), -np.inf)
    scores[tied] = level
    if level == 0:
        scores[tied[::2]] = -0.0
    mask = top_k(scores, 2)[tied].astype(int)
    assert_frequency(mask @ mask.T, trials, np.where(np.eye(6), 1 / 3, 1 / 15))


class Pairs(pj.Recorder):
    def init(self, problem):
        return np.zeros((10, 10), np.int32)

    def update(self, state, played):
        return state + (played.mask[:10, None] & played.mask[:10])


@pytest.mark.parametrize("n", [10, 70])
def test_no_arm_or_pair_is_favoured_within_a_run(n):
    learner, horizon = Fixed(1.0 * (np.arange(n) < 10)), 100_000
    env = pj.envs.mnl(np.ones(n), 2)
    data = pj.simulate(
        env, learner, horizon=horizon, runs=8, checkpoints=1, record={"both": Pairs()}
    )
    expected = np.where(np.eye(10), 0.2, 1 / 45)
    assert_frequency(data.both.values[:, -1], horizon, expected)


def test_one_run_needs_no_run_axis():
    np.testing.assert_array_equal(top_k([0.3, -1, 0.7, 0.1], 2), [True, False, True, False])


def test_k_past_n_is_refused():
    with pytest.raises(ValueError, match="k must be from 1 to 2, not 3"):
        top_k([1, 2], 3)
