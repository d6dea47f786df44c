from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import binom, binomtest
from support import assert_frequency, every_set

import prism_jax as pj
from prism_jax.reports.diagnosis import diagnose
from prism_jax.reports.diagnosis.learning import in_words, swap_traps
from prism_jax.reports.diagnosis.observed import observed

BALLOTS, CHOICES = pj.data.sample("ballots"), pj.data.sample("choices")
ANY_MODEL = pj.envs.mnl([1, 1, 1], 2, labels=[*"abc"])


def pairs(counts, times=1, **more):
    """`counts` holds each pair's first wins, second wins and no-choices."""
    rows = [(*pair, *np.multiply(tally, times)) for pair, tally in counts.items()]
    frame = pd.DataFrame(rows, columns=["a", "b", "a_wins", "b_wins", "both_bad"])
    return pj.data.read(frame.assign(**more), none="both bad")


HOLDS = {"ab": (45, 45, 10), "ac": (60, 10, 30), "bc": (60, 10, 30)}
FAILS = HOLDS | {"ac": (30, 30, 40)}


@pytest.mark.parametrize(
    ("log", "verdict"),
    [
        (pairs(HOLDS, 100), "holds"),
        (pairs(FAILS, 100), "fails"),
        (pairs(HOLDS), "cannot tell"),
        (pairs(FAILS), "cannot tell"),
        (pairs(FAILS, 100, user=[1, 2, 3]), "cannot tell"),  # One person for each pair.
        (pairs(HOLDS | {"bc": (0, 0, 0)}, 100), "cannot tell"),  # The unseen pair may be best.
        (pairs(FAILS | {"bc": (0, 0, 0)}, 100), "fails"),
        (pairs({"ab": (45, 45, 10), "ac": (30, 60, 10), "bc": (10, 70, 20)}, 100), "cannot tell"),
    ],
)
def test_the_verdict_on_logged_sets(log, verdict):
    assert observed(log, ANY_MODEL).verdict == verdict


def test_the_intervals_are_exact_and_the_counts_are_shown():
    seen = observed(pairs(FAILS, 10), ANY_MODEL)
    for row in seen.table().itertuples():
        interval = binomtest(int(row.chosen), row.rounds).proportion_ci(1 - 0.05 / 9)
        assert (row.low, row.high) == pytest.approx(interval)
    assert "450 of 1,000 times in {a, b}" in repr(seen)
    assert "300 of 1,000 times in {a, c}" in repr(seen)


def test_a_thin_log_names_no_leader():
    text = repr(observed(pairs({"ab": (1, 0, 0), "ac": (0, 0, 1)}), ANY_MODEL))
    assert "No set of 2 was offered 10 times" in text
    assert "leader" not in text


def test_noise_is_seldom_called_a_failure():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(40):  # PRISM holds with equality, which is the hardest case.
        truth = {"ab": [0.4, 0.4, 0.2], "ac": [0.4, 0.1, 0.5], "bc": [0.4, 0.1, 0.5]}
        log = pairs({pair: rng.multinomial(500, p) for pair, p in truth.items()})
        verdicts.append(observed(log, ANY_MODEL).verdict)
    assert verdicts.count("fails") <= 2


@given(st.integers(1, 6), st.integers(0, 999))
def test_swap_traps_against_every_swap(k, seed):
    sets = every_set(6, k)
    totals = np.random.default_rng(seed).integers(0, 6, len(sets))
    env = pj.envs.from_table(sets, np.tile(totals[:, None] / (7 * k), k))
    expected = {
        tuple(arms)
        for arms, total in zip(sets, totals)
        if totals[np.isin(sets, arms).sum(1) >= k - 1].max() == total < totals.max()
    }
    assert set(swap_traps(env)) == expected


@pytest.mark.parametrize(
    ("share", "before", "words"),
    [(0.4, 0.02, "keeps returning"), (0.4, 0.04, "not settled"), (0.01, 0.02, "not settled")],
)
def test_a_steady_cost_on_a_few_sets_is_not_called_exploring(share, before, words):
    row = {"on_best": share / 2, "favourite": (0, 1), "share": share, "gap": 0.1, "cost": 0.02}
    assert words in next(in_words(ANY_MODEL, SimpleNamespace(Index="A", before=before, **row)))


def test_a_trap_is_reported():
    # Each voter approves one of a, b and one of c, d; a few approve a or b alone.
    ranks = np.array(
        [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]]
    )
    ballots = pj.data.Ballots(tuple("abcd"), np.uint8(ranks), np.array([9, 9, 9, 9, 2, 2]))
    assert "The worst, {c, d}, costs 0.1 a round" in repr(diagnose(ballots, 2, runs=0))


def test_resampling_has_the_voters_standard_error():
    ballots = pj.data.Ballots(("a", "b"), np.eye(2, dtype=np.uint8), np.array([210, 190]))
    stability = diagnose(ballots, 1, resamples=2000, runs=0).stability
    assert_frequency(stability.stays_best.sum(), 2000, binom.sf(199, 400, 210 / 400))


@pytest.mark.exhaustive
def test_algorithm_1_is_caught_on_a_wrong_set():
    diagnosis = diagnose(BALLOTS, 2, horizon=100_000, runs=16, resamples=20)
    ucb, search = (diagnosis.outcomes.loc[name] for name in ("Algorithm 1", "SwapSearch"))
    assert (diagnosis.check.best_set, ucb.favourite, search.favourite) == ((1, 3), (2, 3), (1, 3))
    assert ucb.cost == pytest.approx(ucb.gap * ucb.share, rel=0.1)
    text = repr(diagnosis)
    assert "Algorithm 1 settles on a wrong set, {Mandarin, Orange}" in text
    assert "SwapSearch finds the best set" in text
    assert "Every swap-optimal set is a best set" in text
    assert len(diagnosis.figure(Figure()).axes) == 2


@pytest.mark.exhaustive
def test_a_refuted_mnl_is_not_the_default_and_is_labelled():
    chosen = diagnose(CHOICES, 2, resamples=3, runs=0)
    assert (chosen.observed.verdict, chosen.fit.name) == ("fails", "Mixed MNL")
    assert chosen.check.best_set == (1, 3)
    assert chosen.stability.violation.std() > 0
    forced = diagnose(CHOICES, 2, model="mnl", resamples=3, runs=0)
    assert forced.check.holds
    assert "satisfies PRISM by construction" in repr(forced)
    assert "logged sets refute it" in repr(forced)
    unseen = diagnose(CHOICES, 4, resamples=0, runs=0)
    assert "(0 of 5; 0 rounds): cannot tell" in repr(unseen)
    assert unseen.fit.name == "Mixed MNL"  # Sets of another size refute the MNL.
    assert "best set was offered in 0 of the logged rounds" in repr(unseen)
    assert len(unseen.figure(Figure()).axes) == 1


def test_a_verdict_that_needs_a_models_values_says_so():
    counts = [("a", "b", 500, 500), ("a", "c", 300, 700), ("b", "c", 950, 50)]
    log = pd.DataFrame(counts, columns=["a", "b", "a_wins", "b_wins"])
    diagnosis = diagnose(log, 2, model="mnl", outside_share=0.3, resamples=0, runs=0)
    assert "PRISM fails, given the model's values" in repr(diagnosis)
    assert "offered in 1,000 of the logged rounds" in repr(diagnosis)
    with pytest.raises(TypeError, match="not a finished fit"):
        diagnose(log, 2, model=diagnosis.fit)
    assert "no user column" in repr(diagnosis)
    assert "model's values" in diagnosis.figure(Figure()).axes[0].get_title("left")


def test_a_large_set_with_long_names_stays_legible():
    names = tuple(f"A very long name that differs only at its very end, {i}" for i in range(41))
    ranks = np.zeros((41, 41), np.int64)  # Signed, as a user would make them.
    ranks[np.arange(41), np.arange(41)] = 1
    diagnosis = diagnose(pj.data.Ballots(names, ranks, np.arange(1, 42)), 40, runs=0, resamples=5)
    assert diagnosis.check.value == pytest.approx(860 / 861)
    assert "PRISM holds in 100%" in repr(diagnosis)
    figure = diagnosis.figure(Figure())
    figure.draw_without_rendering()
    labels = figure.axes[0].get_yticklabels()
    assert len({label.get_text() for label in labels}) == len(labels) == 15
    assert all(a.get_window_extent().y0 > b.get_window_extent().y1 for a, b in pairwise(labels))


def test_full_rankings_ask_for_top():
    ballots = pj.data.Ballots(
        ("$\\a$", "_b", "c"), np.uint8([[1, 2, 3], [3, 1, 2]]), np.array([2, 1])
    )
    tied = diagnose(ballots, 2)
    assert "--top" in repr(tied)
    assert "PRISM" not in repr(tied) + tied.figure(Figure()).axes[0].get_title("left")
    diagnosis = diagnose(ballots, 2, top=1, runs=0)
    assert diagnosis.stability is None
    assert "too few people" in repr(diagnosis)
    figure = diagnosis.figure(Figure())
    figure.draw_without_rendering()  # Mathtext would refuse the first name.
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["$\\a$", "_b"]
