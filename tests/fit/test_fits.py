from itertools import combinations
from pathlib import Path

import jax
import jax.numpy as jnp
import make_samples
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from support import every_set

import prism_jax as pj
from prism_jax.core.mixture import Choices, Mixture, em_step
from prism_jax.fit import optimize
from prism_jax.fit.mixed_mnl import _Panel

SHARED = Path(__file__).parents[3] / "shared/data"
needs_data = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data")
exhaustive = pytest.mark.exhaustive


def exact_log(make, sizes=(2, 3), keeps_no_choice=True, rounds=10**6):
    """Five items, with counts in just the proportions of the environments ``make(k)``."""
    rows = []
    for k in sizes:
        env = make(k)
        for arms in combinations(range(5), k):
            offered, q = np.isin(range(5), arms).tolist(), env.q(arms)
            rows += [(*offered, arm + 1, round(rounds * x)) for arm, x in zip(arms, q)]
            rows += [(*offered, "none", round(rounds * (1 - q.sum())))] * keeps_no_choice
    return pj.data.read(pd.DataFrame(rows, columns=[*"abcde", "choice", "count"]))


def votes(*rows):
    return pd.DataFrame(rows, columns=["left", "right", "left_wins", "right_wins"])


def assert_same_means(env, expected, tolerance=1e-5):
    sets = every_set(env.n, env.k)
    np.testing.assert_allclose(env.q(sets), expected.q(sets), atol=tolerance)


WEIGHTS = np.array([2, 1, 0.5, 0.3, 0.1])


def plain(k):
    return pj.envs.mnl(WEIGHTS, k)


def test_mnl_recovers_its_model_in_float64_and_leaks_nothing():
    fit = pj.fit.mnl(exact_log(plain))
    np.testing.assert_allclose(fit.utilities, np.log(WEIGHTS), atol=1e-5)
    assert_same_means(fit.environment(4, bound=3), pj.envs.mnl(WEIGHTS, 4, bound=3))
    assert fit.environment(1).labels == tuple("abcde")
    assert fit.converged
    assert not fit.notes
    assert fit.held_out == pytest.approx(fit.log_likelihood / 20e6, abs=0.002)
    assert jnp.ones(1).dtype == np.float32
    with pytest.raises(ValueError, match="outside_share is only for"):
        fit.environment(2, 0.3)


def test_the_logged_rounds_lose_the_outside_share():
    log = exact_log(plain, keeps_no_choice=False)
    values = np.concatenate([plain(k).q(every_set(5, k)).sum(1) for k in (2, 3)])
    fit, share = pj.fit.mnl(log), np.average(1 - values, weights=values)
    assert_same_means(fit.environment(3, share), plain(3))
    assert abs(fit.utilities.mean()) < 1e-12
    with pytest.raises(ValueError, match=r"every set is worth 1.*outside_share"):
        fit.environment(3)


@exhaustive
def test_context_effects_are_recovered():
    effects = np.random.default_rng(0).normal(size=(5, 5)) / 2

    def truth(k):
        return pj.envs.context_dependent(np.log(WEIGHTS), effects, k)

    fit = pj.fit.context_dependent(exact_log(truth))
    np.testing.assert_allclose(fit.effects, effects * (1 - np.eye(5)), atol=1e-3)
    assert fit.table().at["a", "with c"] == fit.effects[0, 2]
    assert_same_means(fit.environment(4), truth(4), 1e-4)

    log = exact_log(truth, keeps_no_choice=False)
    sets = every_set(5, 3)
    q, expected = pj.fit.context_dependent(log).environment(3, 0.2).q(sets), truth(3).q(sets)
    np.testing.assert_allclose(q.T / q.sum(1), expected.T / expected.sum(1), atol=1e-4)
    np.testing.assert_allclose(q.sum(1), pj.fit.mnl(log).environment(3, 0.2).q(sets).sum(1))


def test_groups_are_recovered_without_users():
    def truth(k):
        return pj.envs.mixed_mnl(make_samples.WEIGHTS, make_samples.SHARES, k)

    fit = pj.fit.mixed_mnl(exact_log(truth))
    np.testing.assert_allclose(fit.shares, make_samples.SHARES, atol=1e-3)
    assert_same_means(fit.environment(4), truth(4), 1e-4)
    assert fit.converged


@pytest.fixture(scope="module")
def panel():
    frame = make_samples.votes(np.random.default_rng(1))
    return frame, pj.data.read(frame, none="both bad")


@exhaustive
def test_a_user_stays_in_one_group(panel):
    frame, log = panel
    fit = pj.fit.mixed_mnl(log)
    left, right = (
        fit.utilities[:, make_samples.FRUIT.searchsorted(frame[c])] for c in ("left", "right")
    )
    outcomes = [frame.winner == word for word in ("left", "right", "tie")]
    won = np.select([np.tile(x, (2, 1)) for x in outcomes], [left, right, (left + right) / 2], 0)
    by_user = (won - np.log(1 + np.exp(left) + np.exp(right))).reshape(2, 40, 12).sum(-1)
    assert fit.log_likelihood == pytest.approx(logsumexp(by_user.T + np.log(fit.shares), 1).sum())
    assert fit.held_out > pj.fit.mnl(log).held_out + 0.1


def test_the_sparse_and_the_dense_em_step_agree(panel):
    _, log = panel
    wins = log.unit_wins.toarray() @ np.eye(5)[log.entry_item]
    dense = Choices(np.tile(log.offered.toarray(), (40, 1, 1)), log.unit_rounds.toarray(), wins)
    start, step = (
        Mixture(np.array([0.4, 0.6]), np.stack([WEIGHTS, WEIGHTS[::-1]])),
        jax.jit(em_step),
    )
    for ours, theirs in zip(step(start, _Panel.of(log)), step(start, dense)):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)


@exhaustive
def test_held_out_rounds_expose_overfitting():
    rng = np.random.default_rng(0)
    log = votes(*((f"m{i}", f"m{j}", *rng.multinomial(6, [0.5, 0.5])) for i, j in every_set(12, 2)))
    simple, rich = pj.fit.mnl(log), pj.fit.context_dependent(log)
    assert rich.log_likelihood > simple.log_likelihood + 10
    assert "and 6 more columns" in repr(rich)
    assert rich.held_out < simple.held_out - 0.1
    assert pj.fit.context_dependent(log, penalty=1e6).held_out == pytest.approx(
        simple.held_out, 1e-3
    )
    assert np.isnan(pj.fit.mnl(log, held_out=0).held_out)


def test_items_without_a_finite_maximum_are_explained():
    fit = pj.fit.mnl(votes(("a", "b", 30, 10), ("b", "c", 20, 0), ("d", "a", 5, 0)))
    assert fit.utilities[0] - fit.utilities[1] == pytest.approx(np.log(3), abs=1e-3)
    assert fit.log_likelihood == pytest.approx(30 * np.log(0.75) + 10 * np.log(0.25), abs=0.01)
    assert abs(fit.utilities).max() < 15
    assert fit.converged
    assert [note.split(".")[0] for note in fit.notes] == ["Never chosen: c", "Always chosen: d"]
    assert "Never chosen: c" in repr(fit)
    assert 0 < fit.environment(2, 0.5).value < 1

    fit = pj.fit.mnl(votes(("a", "b", 3, 1), ("b", "c", 2, 0), ("c", "d", 1, 1)))
    assert "both ways" in fit.notes[0]
    # One hopeless pair must not take up the whole outside share.
    env = fit.environment(2, 0.5)
    assert [4, 2, 2] @ env.q([[0, 1], [1, 2], [2, 3]]).sum(1) / 8 == pytest.approx(0.5)


def test_items_that_never_meet_are_not_ranked():
    fit = pj.fit.mnl(votes(("a", "b", 3, 1), ("b", "c", 1, 1), ("d", "e", 1, 2)), held_out=0)
    with pytest.raises(ValueError, match="never offers d, e together"):
        fit.environment(2, 0.5)


def test_an_unfinished_climb_says_so(monkeypatch):
    monkeypatch.setattr(optimize, "MAX_STEPS", 1)
    assert "NOT converged" in repr(pj.fit.mnl(exact_log(plain)))


def test_several_clicks_mean_independent_rewards():
    log = pd.DataFrame({"slate": [1, 1, 2, 2, 3], "item": [*"abaca"], "click": [1, 1, 1, 0, 0]})
    fit = pj.fit.by_name(log)
    env = fit.environment(2, bound=3)
    assert env.rewards == "independent"
    np.testing.assert_allclose(env.q([0, 1]), [2, 3], atol=1e-3)
    assert fit.log_likelihood == pytest.approx(np.log(4 / 27), abs=1e-3)
    with pytest.raises(ValueError, match="rounds with several"):
        pj.fit.mnl(log)
    with pytest.raises(ValueError, match="nothing is ever chosen"):
        pj.fit.by_name(log.assign(click=0))


SWISS = {"offered": ["TRAIN_AV", "SM_AV", "CAR_AV"], "skip": 0}


@needs_data
@exhaustive
@pytest.mark.parametrize(
    ("file", "options", "rounds", "sets", "expected", "utilities"),
    [
        ("choice-logs/SFwork.csv", {}, 5029, 12, -4132.916, {"DriveAlone": 0, "Bike": -3.3345}),
        ("choice-logs/ModeCanada.csv.gz", {}, 4324, 6, -4032.567, {"train": 0, "bus": -3.3805}),
        (
            "choice-logs/swissmetro.dat.gz",
            SWISS,
            10719,
            2,
            -9470.246,
            {"TRAIN_AV": 0, "CAR_AV": 1.021},
        ),
        ("pairwise/llmfao-crowd-comparisons.csv", {}, 8931, 927, -5743.382, {"GPT 4": 0.9909}),
        (
            "pairwise/chatbotarena_20240814.json",
            {},
            1670250,
            3460,
            -1114861.485,
            {"chatgpt-4o-latest": 1.1739},
        ),
    ],
)
def test_public_logs(file, options, rounds, sets, expected, utilities):
    log = pj.data.read(SHARED / file, **options)
    assert (log.rounds.sum(), len(log.rounds)) == (rounds, sets)
    fit = pj.fit.mnl(log, held_out=0)
    assert fit.log_likelihood == pytest.approx(expected, abs=1e-3)
    found = fit.table().utility[list(utilities)].values
    found = found - found[0] * (len(found) > 1)
    np.testing.assert_allclose(found, list(utilities.values()), atol=1e-4)
    if "SFwork" in file:
        richer = pj.fit.context_dependent(log, held_out=0)
        assert richer.log_likelihood == pytest.approx(-4045.877, abs=0.01)
