from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import every_set

import prism_jax as pj
from prism_jax.envs.table import tabulate
from prism_jax.theory import cycles, reversals


def steps(arms):
    return zip(arms, [*arms[1:], arms[0]])


@settings(max_examples=100)
@given(st.integers(1, 5), st.data())
def test_witnesses_are_true_and_none_is_missed(n, data):
    sets = every_set(n, data.draw(st.integers(1, n)))
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    q = 0.1 * (rng.random(sets.shape) < rng.random())
    env = pj.envs.from_table(sets, q)
    beats = {(a, b) for s, row in zip(sets, q) for a in s[row > 0] for b in s[row == 0]}
    loops = (p for size in range(3, n + 1) for p in permutations(range(n), size))
    pairs, longer = reversals(env, limit=100), cycles(env)
    assert {c.arms for c in pairs} == {(a, b) for a, b in beats if a < b and (b, a) in beats}
    assert bool(longer) == any(beats.issuperset(steps(loop)) for loop in loops)
    assert all(len(set(c.arms)) == len(c.arms) >= 3 for c in longer)
    for cycle in pairs + longer:
        for (winner, loser), arms, margin in zip(steps(cycle.arms), cycle.sets, cycle.margins):
            mean = dict(zip(arms, env.q(arms)))
            assert mean[winner] - mean[loser] == margin > 0


def test_table_2_has_one_cycle_and_no_reversal():
    env = pj.envs.paper("preference_matrix")
    (cycle,) = cycles(env)
    assert cycle.arms == (3, 5, 4)
    assert cycle.margins == pytest.approx([0.3] * 3)
    assert reversals(env) == []


def test_the_camera_decoy_reverses_the_starkest_first():
    env = pj.envs.paper("camera")
    assert [c.arms for c in reversals(env)] == [(0, 3), (1, 3)]
    (first,) = reversals(env, limit=1)
    assert "Nikon beats Digital Camera by 0.15 in {Nikon, Canon, Digital Camera}" in repr(first)


def test_a_cycle_with_no_triangle_is_found():
    ring = 0.1 * np.roll(np.eye(5), 1, axis=1)
    assert [c.arms for c in cycles(pj.envs.preference_matrix(ring - ring.T, 0.8))] == [(*range(5),)]


@pytest.mark.parametrize(
    "env",
    [
        pj.envs.mnl([0.1, 0.3, 0.7, 0.3, 0], 3),
        pj.envs.random_utility([0.3, 0.1, 0.2, 0.2, 0.2], 3),
        *(pj.envs.flat_gap(6, 3, 0.09, d) for d in (0, 0.02, 0.03, 0.1)),
    ],
    ids=repr,
)
def test_closed_forms_have_no_loops_even_as_rounded_tables(env):
    assert reversals(env) == cycles(env) == reversals(tabulate(env)) == cycles(tabulate(env)) == []
