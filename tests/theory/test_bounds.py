import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

import prism_jax as pj
from prism_jax import theory

CAMERA = pj.envs.paper("camera")
LOG = math.log(1e4)


def test_theorem_3_and_the_rates_on_camera():
    assert theory.regret_bound(CAMERA, 1e4) == pytest.approx(35 * 2 * 27 * 6 * LOG / 0.05 + 2)
    assert theory.gap_free_rate(CAMERA, 1e4) == pytest.approx(9 * math.sqrt(6e4 * LOG))
    assert theory.lower_bound_rate(CAMERA, 1e4) == pytest.approx(6 * LOG / 0.05)
    assert theory.regret_bound(pj.envs.mnl([1, 1], 1), 1e4) == 2


@pytest.mark.parametrize(
    "formula", [theory.gap_free_rate, theory.lower_bound_rate, theory.lemma8_bound]
)
def test_regret_scales_with_the_rewards(formula):
    tripled = pj.envs.paper("camera", bound=3)
    assert formula(tripled, 1e4) == pytest.approx(3 * formula(CAMERA, 1e4))


def test_a_batch_and_many_horizons():
    envs = [pj.envs.flat_gap(6, 2, gap) for gap in (0.1, 0.2)]
    expected = [[theory.regret_bound(env, t, 3) for t in (10, 100, 1e13)] for env in envs]
    np.testing.assert_allclose(
        theory.regret_bound(pj.envs.stack(envs), [10, 100, 1e13], 3), expected
    )


def test_lemmas_7_and_8_on_camera():
    margins = np.array([0.15, 0.05, 0]) + 0.05
    mistakes = 40 * 2 * np.array([1, 2, 3]) * 3 * 6 * LOG / margins**2
    np.testing.assert_allclose(theory.lemma7_bound(CAMERA, 1e4), mistakes)
    expected = 2 * math.sqrt(2 * 3 * 6 * 30 * LOG) + 0.1 * 10 + 0.05 * 20 + 6 * 0.25
    assert theory.lemma8_bound(CAMERA, 1e4, mistakes=[10, 20, 30]) == pytest.approx(expected)
    assert theory.lemma8_bound(CAMERA, 1e4) < theory.regret_bound(CAMERA, 1e4)


def test_lemma_7_drops_a_lead_under_a_tenth_of_the_gap():
    env = pj.envs.independent([0.3, 0.5, 0.51], 2)
    np.testing.assert_allclose(theory.lemma7_bound(env, 1e4), 480 * LOG / 0.04 * np.array([1, 2]))


def test_lai_robbins_matches_komiyamas_scenarios():
    first = pj.envs.independent([0.7, 0.6, 0.5, 0.4, 0.3], 2)
    second = pj.envs.independent([0.15, 0.12, 0.1] + [0.05] * 9 + [0.03] * 8, 3)
    assert theory.lai_robbins(first) == pytest.approx(8.998, abs=1e-3)
    assert theory.lai_robbins(second) == pytest.approx(42.263, abs=1e-3)


def test_lai_robbins_at_the_edges():
    cases = [[2, 1, 0], [2, 2, 0], [1, 1, 1], [1, 1, 1 - 1e-7]]
    batch = pj.envs.stack(pj.envs.independent(means, 2, bound=2) for means in cases)
    np.testing.assert_allclose(theory.lai_robbins(batch), [1 / math.log(2), 0, 0, 2e7], rtol=1e-6)


@pytest.mark.parametrize(
    "means",
    [
        [0.9, 1e-17],
        0.5 ** np.arange(1, 101),
        [1e-200, 3e-201],
        [0.3, 0.3 - 1e-15],
        [0.5, 0.49996, 0.4999],
        [1 - 1e-15, 0.5],
    ],
)
def test_lai_robbins_with_tiny_or_close_means(means):
    with localcontext(prec=250):
        q, *others = map(Decimal, means)
        exact = sum(
            (q - p) / (p * (p / q).ln() + (1 - p) * ((1 - p) / (1 - q)).ln()) for p in others
        )
    assert theory.lai_robbins(pj.envs.independent(means, 1)) == pytest.approx(float(exact), 1e-10)


@pytest.mark.parametrize(
    "env",
    [pj.envs.random_utility(np.linspace(60, 50, 100), 3), pj.envs.independent([1e-310, 0], 1)],
    ids=repr,
)
def test_a_vanishing_gap_gives_inf_without_a_warning(env):
    assert theory.regret_bound(env, [1, 100]).tolist() == [2, math.inf]
    assert theory.lower_bound_rate(pj.envs.stack([env, env]), 100).tolist() == [math.inf] * 2
    assert theory.lemma7_bound(env, 100)[-1] == theory.lemma8_bound(env, 100) == math.inf
    assert not theory.lemma7_bound(env, 1).any()


def test_lemma_7_has_no_gap_to_use_when_best_sets_tie():
    env = pj.envs.independent([0.9, 0.2, 0.2, 0.2], 2)
    np.testing.assert_allclose(theory.lemma7_bound(env, 1e4), [640 * LOG / 0.7**2, math.inf])
    assert theory.lemma8_bound(pj.envs.mnl([1, 1, 1], 2), 1e4) == math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.regret_bound(CAMERA, 100, alpha=1), "alpha must be at least 2"),
        (lambda: theory.regret_bound(CAMERA, [10, 0]), r"horizon\[1\] is 0"),
        (lambda: theory.lemma7_bound(pj.envs.flat_gap(4, 2, 0.1, 0.1), 100), "assume PRISM"),
        (lambda: theory.lemma8_bound(CAMERA, 100, mistakes=[1, 2]), "axis of k = 3"),
        (lambda: theory.lai_robbins(CAMERA), "is for envs.independent"),
    ],
)
def test_no_bound_is_given_where_none_is_proved(call, message):
    with pytest.raises(ValueError, match=message):
        call()
