"""Ballots as an environment, against a voter-by-voter count and published elections."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import every_set

import prism_jax as pj

PREFLIB = Path(__file__).parents[3] / "shared/data/preflib"
# File, k, top: the best set by the file's ids, its value, the gap and the worst violation.
ELECTIONS = """
00001-00000001.soi 2 - 6,10 0.864003 0.004984 0.076260
00001-00000001.soi 3 - 6,9,10 0.934186 0.001070 0.106231
00001-00000002.soi 2 - 4,5 0.878918 0.018274 0.009370
00001-00000002.soi 3 - 4,5,9 0.949380 0.000934 0.034514
00002-00000005.soi 2 - 7,9 0.958506 0.008299 0.363071
00002-00000005.soi 3 - 6,7,9 0.987552 0.002075 0.253112
00005-00000002.toi 2 - 1,5 0.932962 0.012584 0.093151
00005-00000002.toi 3 - 1,2,5 0.983630 0.006459 0.009911
00026-00000001.cat 2 - 5,10 0.578082 0.010959 0.049315
00026-00000001.cat 3 - 5,6,10 0.753425 0.043836 0.051598
00028-00000001.soi 2 - 3,5 0.893286 0.002724 0.043262
00028-00000001.soi 3 - 1,3,5 0.958500 0.016290 0.024302
00001-00000001.soi 2 3 6,10 0.755382 0.012903 0.082859
00001-00000001.soi 3 3 6,9,10 0.891812 0.008352 0.126940
00001-00000002.soi 2 3 4,5 0.804522 0.002668 0.004669
00001-00000002.soi 3 3 2,4,5 0.932573 0.003635 0.025744
00002-00000005.soi 2 3 4,7 0.819502 0.002075 0.103734
00002-00000005.soi 3 3 1,4,7 0.939834 0.024896 0.101660
00002-00000005.toc 2 3 4,5 0.881743 0.018672 0.000000
00002-00000005.toc 3 3 1,4,7 0.975104 0.006224 0.101660
00005-00000002.toi 2 3 1,5 0.919042 0.012027 0.086915
00005-00000002.toi 3 3 1,2,5 0.983519 0.006793 0.009911
00026-00000001.cat 2 3 5,10 0.578082 0.010959 0.049315
00026-00000001.cat 3 3 5,6,10 0.753425 0.043836 0.051598
00028-00000001.soi 2 3 1,3 0.860065 0.004113 0.000000
00028-00000001.soi 3 3 1,3,5 0.958500 0.016290 0.024302
"""
needs_elections = pytest.mark.skipif(not PREFLIB.is_dir(), reason="needs the PrefLib files")


@given(arrays(np.uint8, (7, 5), elements=st.integers(0, 4)), st.integers(1, 5), st.integers(1, 5))
def test_each_voter_picks_a_favourite(ranks, k, top):
    counts = np.arange(1, 8)
    env = pj.envs.ballots(pj.data.Ballots(tuple("abcde"), ranks, counts), k, top, bound=28)
    totals = []
    for arms in every_set(5, k):
        picks = dict.fromkeys(arms, Fraction(0))
        for ballot, count in zip(ranks, counts):
            liked = [arm for arm in arms if 0 < ballot[arm] <= top]
            favourites = [arm for arm in liked if ballot[arm] == ballot[liked].min()]
            for arm in favourites:
                picks[arm] += Fraction(int(count), len(favourites))
        np.testing.assert_allclose(env.q(arms), np.array([*picks.values()], float), rtol=1e-14)
        totals.append(sum(picks.values()))
    gaps = [max(totals) - total for total in totals if total < max(totals)]
    assert env.gap == pytest.approx(min(gaps, default=np.inf))


@needs_elections
@pytest.mark.exhaustive
@pytest.mark.parametrize("row", ELECTIONS.strip().splitlines())
def test_published_elections(row):
    file, k, top, ids, *expected = row.split()
    env = pj.envs.ballots(PREFLIB / file, int(k), None if top == "-" else int(top))
    sets = every_set(env.n, env.k)
    q = env.q(sets)
    best = q.sum(1).argmax()
    violation = max(mean - q[sets == arm].min() for arm, mean in zip(sets[best], q[best]))
    assert ",".join(map(str, sets[best] + 1)) == ids
    assert [f"{x:.6f}" for x in (env.value, env.gap, violation)] == expected


@needs_elections
@pytest.mark.parametrize(
    ("file", "k", "top", "tied"),
    [
        ("00002-00000005.toc", 2, None, 36),
        ("00002-00000005.toc", 3, None, 84),
        ("00009-00000001.soc", 2, None, 36),
        ("00009-00000001.soc", 3, None, 84),
        ("00009-00000001.soc", 2, 3, 8),
        ("00009-00000001.soc", 3, 3, 28),
    ],
)
def test_complete_rankings_tie(file, k, top, tied):
    env = pj.envs.ballots(PREFLIB / file, k, top)
    assert env.value == pytest.approx(1)
    assert (env.gaps == 0).sum() == tied
