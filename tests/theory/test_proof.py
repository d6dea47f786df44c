"""The recorders and the lemma report, against the paper's formulas on whole paths in float64."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import UCB, every_set

import prism_jax as pj
from prism_jax import theory
from prism_jax.core import TIE_TOLERANCE
from prism_jax.core.x64 import enable_x64
from prism_jax.theory import prism

CAMERA = pj.envs.paper("camera")
TIED = pj.envs.independent([0.9, 0.2, 0.2, 0.2], 2)
HORIZON, RUNS = 1500, 6


def paths(env, alpha):
    """For each run: the sets played, their means, and N, C, the index and rho before each round."""
    options = {"horizon": HORIZON, "runs": RUNS, "checkpoints": HORIZON}
    data = pj.simulate(env, pj.learners.UCB(alpha), record=["played", "reward"], **options)
    for played, reward in zip(data.played.values, data.reward.values):
        q = np.zeros(played.shape)
        q[played] = env.q(played.nonzero()[1].reshape(-1, env.k)).ravel()
        pulls, sums = played.cumsum(0) - played, np.vstack([np.zeros(env.n), reward[:-1]])
        pulls = np.where(pulls, pulls, np.nan)
        index = sums / pulls + env.bound * np.sqrt(alpha * np.log(HORIZON) / pulls)
        index[np.isnan(pulls)] = np.inf
        yield (
            played,
            q,
            pulls,
            sums,
            index,
            np.minimum.accumulate(np.where(played, index, np.inf).min(1)),
        )


def test_diagnostics_fold_over_every_round():
    stops, record = (
        np.array([1, 2, 3, 700, HORIZON]),
        theory.diagnostics(CAMERA),
    )
    data = pj.simulate(
        CAMERA, pj.learners.UCB(0.1), horizon=HORIZON, runs=RUNS, checkpoints=stops, record=record
    )
    for run, (played, _, _, _, index, rho) in enumerate(paths(CAMERA, 0.1)):
        one = data.sel(run=run)
        np.testing.assert_allclose(one["index"], index[stops - 1], rtol=1e-6)
        np.testing.assert_allclose(one.rho, rho[stops - 1], rtol=1e-6)
        t_l = [(rho >= q).sum() for q in (0.35, 0.3, 0.25)]
        assert one.t_l[-1].values.tolist() == [*t_l, 0, 0, 0]
        on_best = [played[:t, :3].all(1).sum() for t in t_l]
        assert one.t_l_prime[-1].values.tolist() == [*on_best, 0, 0, 0]
    assert (data.t_l.sel(t=HORIZON, arm=0) < HORIZON).any()


def slacks(env, alpha, played, q, pulls, sums, index, rho):
    n, k, log = env.n, env.k, alpha * np.log(HORIZON)
    best = np.array(theory.check(env).best_set)
    best = best[np.argsort(-env.q(best), kind="stable")]
    top, radius, past = env.q(best), env.bound * np.sqrt(log / pulls), q.cumsum(0) - q
    rho, benched = rho[:, None], ~played & np.isfinite(rho)[:, None]
    t = (rho >= top).sum(0)
    good = np.array([played[:stop, best].all(1).sum() for stop in t])
    wrong, first, second, seventh = t - good, [], [], []
    gap = 0 if env is TIED else env.gap
    for i in range(k):
        shown, earned = played[: t[i]].sum(0), q[: t[i]].sum() + n * top[i]
        used = (top[: i + 1].sum() + (k - i - 1) * top[i]) * t[i] - (top[:i] - top[i]) @ wrong[:i]
        root = env.bound * np.sqrt(4 * log * k * n)
        first.append((used - earned) / root / np.sqrt(t[i] - (i + 1) / k * good[i]))
        used = top @ shown[best] + top[i] * np.delete(shown, best).sum()
        second.append((used - earned) / root / np.sqrt(wrong[i]))
        lead = (top[i] - top[i:]).sum()
        margin = gap + (lead if lead >= gap / 10 else 0)
        seventh.append(wrong[i] * margin**2 / (10 * root**2 * (i + 1)))
    eighth = root * np.sqrt(wrong[-1]) + (top - top[-1]) @ wrong + n * top[-1]
    standing = np.where(played[:, best], index[:, best] - rho, rho - top) / radius[:, best]
    return {
        "Lemma 5": (index[:, best] - top) / radius[:, best],
        "Lemma 6, upper": (1 - index / rho)[benched],
        "Lemma 6, lower": (index / rho - (1 - 1 / pulls))[benched],
        "Lemma 7": 1 - np.array(seventh),
        "Lemma 8": 1 - (HORIZON * env.value - q.sum()) / eighth,
        "Lemma 9": 1 - abs(sums - past) / (pulls * radius),
        "Corollary 10": (index - past / pulls) / radius,
        "Corollary 11": 2 - (pulls * index - past) / (pulls * radius),
        "Lemma 12": standing[rho < top],
        "Lemma 13, first": 1 - np.maximum(first, 0),
        "Lemma 13, second": 1 - np.maximum(second, 0),
    }


CLOSED_FORMS = [
    pj.envs.mnl([0.2, 2, 0.1, 1], 2, bound=3),
    pj.envs.ratings(pj.envs.independent([0.2, 0.9, 0.5, 0.3], 2), 2),
    pj.envs.flat_gap(4, 2, 0.2, violation=0.25),
    pj.envs.random_utility(np.linspace(-3, 3, 65), 2, outside=1),
    TIED,
]


@pytest.mark.parametrize(
    "env",
    [CAMERA, *(pytest.param(e, marks=pytest.mark.exhaustive) for e in CLOSED_FORMS)],
    ids=repr,
)
def test_slacks_are_the_papers_inequalities(env):
    report = theory.lemmas(env, horizon=HORIZON, runs=RUNS, alpha=0.1)
    with np.errstate(invalid="ignore"):
        expected = [slacks(env, 0.1, *path) for path in paths(env, 0.1)]
    for claim in report.slack:
        least = [np.nanmin(run[claim], initial=np.inf) for run in expected]
        np.testing.assert_allclose(report.slack[claim], least, atol=3e-5, err_msg=claim)
    assert "does not cover this case" in repr(report)


def test_every_claim_holds_as_promised_and_can_fail():
    report = theory.lemmas(CAMERA, runs=64)
    assert (report.table.held == 1).all()
    assert (report.table.applied == 1).all()
    assert "promises each in 99.98% of runs" in repr(report)
    held = theory.lemmas(CAMERA, runs=64, alpha=0.01).table.held
    assert held[["Lemma 5", "Lemma 9", "Corollary 10", "Corollary 11", "Lemma 12"]].max() < 1


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "env",
    [TIED, pj.envs.lower_bound(2, 3, 0.4, best=1), pj.envs.independent([0.5] * 4, 2)],
    ids=repr,
)
def test_every_claim_holds_for_one_of_several_best_sets(env):
    report = theory.lemmas(env, horizon=20_000, runs=64)
    assert (report.table.held == 1).all()
    assert repr(report).endswith("best sets tie.")


@pytest.mark.exhaustive
def test_t_l_prime_counts_one_of_several_best_sets():
    record = {"t_l_prime": theory.diagnostics(TIED)["t_l_prime"], "played": "played"}
    data = pj.simulate(TIED, UCB, horizon=100, runs=4, checkpoints=100, record=record)
    on_best = data.played.sel(arm=[0, 1]).all("arm").cumsum("t")
    np.testing.assert_array_equal(data.t_l_prime.sel(arm=1), on_best)


def test_prism_is_decided_once(monkeypatch):
    monkeypatch.setattr(prism, "_verdict", decide := Mock(wraps=prism._verdict))
    repr(theory.lemmas(CAMERA, runs=64))
    assert decide.call_count == 1
    theory.lemma8_bound(CAMERA, 100)
    assert decide.call_count == 2


@pytest.mark.exhaustive
def test_64_bit_mode_changes_no_slack():
    options = {"horizon": HORIZON, "runs": RUNS, "alpha": 0.1}
    with enable_x64():
        wide = theory.lemmas(CLOSED_FORMS[0], **options).slack
    np.testing.assert_allclose(wide, theory.lemmas(CLOSED_FORMS[0], **options).slack, atol=1e-5)


@settings(max_examples=15)
@given(st.integers(0, 999), st.floats(0.01, 4))
def test_lemma_6_holds_on_every_path_of_any_model(seed, alpha):
    q = np.random.default_rng(seed).random((20, 3)) / 3
    env, learner = pj.envs.from_table(every_set(6, 3), q), pj.learners.UCB(alpha)
    record = theory.diagnostics(env)
    data = pj.simulate(env, learner, horizon=200, runs=16, seed=seed, record=record)
    assert (data.played | (data["index"] <= data.rho * (1 + 1.1 * TIE_TOLERANCE))).all()
    assert (~data.played | (data["index"] >= data.rho)).all()


@pytest.mark.exhaustive
def test_a_batched_index_is_recorded():
    learner = pj.learners.KLUCB()
    record = theory.diagnostics(CAMERA)
    data = pj.simulate(CAMERA, learner, horizon=200, runs=4, record=record)
    lowest_shown = data["index"].where(data.played).min("arm")
    assert (data["index"].where(~data.played).max("arm") <= lowest_shown * (1 + 1e-5)).all()


@pytest.mark.parametrize(
    ("learner", "message"),
    [(pj.learners.BGCTS(), "not random"), (pj.learners.Stagewise(), "needs an IndexLearner")],
)
def test_learners_without_a_fixed_index_are_refused(learner, message, compilations):
    with pytest.raises(TypeError, match=message):
        pj.simulate(CAMERA, learner, horizon=9, runs=1, record=theory.diagnostics(CAMERA))
    assert not compilations


def test_recording_changes_no_run():
    options = {"horizon": 200, "runs": 16}
    recorded = pj.simulate(CAMERA, UCB, record=theory.diagnostics(CAMERA), **options)
    np.testing.assert_array_equal(recorded.regret, pj.simulate(CAMERA, UCB, **options).regret)


@pytest.mark.exhaustive
def test_each_learner_in_a_sweep_has_its_own_indices():
    options = {"horizon": 100, "runs": 2, "record": ["index", "rho"]}
    data = pj.sweep(CAMERA, {"alpha": [0.5, 2.0]}, pj.learners.UCB, **options)
    first = data["index"].sel(t=3).min("arm").values.reshape(2, -1)  # Some arm has yet to earn.
    np.testing.assert_allclose(first.T, [np.sqrt(np.array([0.5, 2]) * np.log(100))] * 2, rtol=1e-6)
