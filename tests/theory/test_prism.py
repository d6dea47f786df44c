import math
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import every_set, slope

import prism_jax as pj
from prism_jax.envs.table import tabulate
from prism_jax.theory import check

CHAIN = pj.envs.markov_chain([0.3, 0.2, 0.3], [[0, 0.5, 0], [1, 0, 0], [0, 0, 0]], k=2)


def by_definition(sets, tenths):
    """Each best set's violation, in exact integers."""
    q = {tuple(s): dict(zip(s, row)) for s, row in zip(sets.tolist(), tenths.tolist())}
    top = tenths.sum(1).max()
    best = [s for s in q if sum(q[s].values()) == top]
    return {b: max(q[b][a] - q[s][a] for s in q for a in set(b) & set(s)) for b in best}


@given(st.integers(1, 6), st.data())
def test_tables_agree_with_the_definition(n, data):
    sets = every_set(n, data.draw(st.integers(1, n)))
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    tenths = rng.integers(1, data.draw(st.integers(2, 5)), sets.shape)
    env = pj.envs.from_table(sets, tenths * 0.1, "independent")
    result, expected = check(env), by_definition(sets, tenths)
    assert sorted(result.best_sets) == sorted(expected)
    assert {tuple(s) for s in sets if s in result.best_sets} == expected.keys()
    assert expected[result.best_set] == min(expected.values())
    assert result.violation == pytest.approx(0.1 * min(expected.values()))
    assert result.holds is (min(expected.values()) == 0)
    if not result.holds:
        here, there = (
            env.q(s)[s.index(result.worst_arm)] for s in (result.best_set, result.worst_set)
        )
        assert here - there == result.violation


@pytest.mark.parametrize(
    ("name", "k", "value", "gap"),
    [
        ("camera", 3, 0.9, 0.05),
        ("mnl", 10, 7.8 / 8.8, 0.00051889),
        ("random_utility", 5, 0.51159504, 0.00230799),
        ("preference_matrix", 2, 0.92, 0.02),
    ],
)
def test_the_papers_environments(name, k, value, gap):
    result = check(pj.envs.paper(name))
    assert (result.holds, result.best_set, result.worst_set) == (True, tuple(range(k)), None)
    assert (result.value, result.gap) == pytest.approx((value, gap), abs=1e-8)


@pytest.mark.parametrize(
    "env",
    [
        pj.envs.mnl([0.1, 0.3, 0.7, 0.3, 0.3, 0], 3),
        pj.envs.independent([0.1, 0.3, 0.7, 0.3, 0.3], 2),
        pj.envs.random_utility(np.repeat([0.3, 0.1, 0.2], 22), 2),
        pj.envs.lower_bound(4, 3, 0.1, best=2),
        *(pj.envs.flat_gap(4, k, 0.1, d) for k in (1, 2, 3, 4) for d in (0, 0.05)),
    ],
    ids=repr,
)
def test_closed_forms_agree_with_their_tables(env):
    closed, table = check(pj.envs.ratings(env)), check(tabulate(env))
    assert sorted(closed.best_sets) == sorted(table.best_sets)
    assert closed.best_set in table.best_sets
    assert all((s in closed.best_sets) == (s in table.best_sets) for s in every_set(env.n, env.k))
    assert closed.violation == pytest.approx(table.violation)
    assert closed.holds == table.holds


def test_astronomical_ties_are_counted_and_not_listed():
    result = check(pj.envs.mnl(np.ones(2000), 1000))
    assert result.best_sets.count == math.comb(2000, 1000)
    assert len(set(islice(result.best_sets, 3))) == 3
    assert "one of about 10^600" in repr(result)
    assert result.gap == math.inf
    assert result.best_sets
    assert range(1000, 2000) in result.best_sets
    assert range(1001, 2001) not in result.best_sets
    for too_long in len, list:
        with pytest.raises(ValueError, match=r"about 10\^600 best sets.*use \.count"):
            too_long(result.best_sets)


def test_saturated_utilities_tie_in_a_table_and_not_in_the_closed_form():
    small, large = (check(pj.envs.random_utility(np.linspace(1, 0, n), 3, -20)) for n in (8, 65))
    assert small.best_sets.count == math.comb(8, 3)
    assert (list(large.best_sets), large.gap) == ([(0, 1, 2)], 0)


def test_only_a_batch_is_iterated():
    with pytest.raises(TypeError, match="only the check of a batch"):
        iter(check(CHAIN))


@pytest.mark.parametrize("bound", [1e-9, 1, 1e9])
def test_rounding_never_flips_the_verdict(bound):
    sets = every_set(5, 2)
    q = bound * (slope(5)[sets] / 3)
    q[1, 0] = np.nextafter(q[1, 0], 0)
    assert check(pj.envs.from_table(sets, q, bound=bound)).holds
    q[1, 0] -= 1e-12 * bound
    result = check(pj.envs.from_table(sets, q, bound=bound))
    assert (result.holds, result.worst_set, result.worst_arm) == (False, (0, 2), 0)


def test_a_float32_table_is_allowed_its_own_rounding():
    sets = every_set(5, 2)
    q = np.float32(slope(5)[sets] / 3)
    q[1, 0] = np.nextafter(q[1, 0], 0)
    assert check(pj.envs.from_table(sets, q)).holds
    q[1, 0] -= 1e-6
    assert not check(pj.envs.from_table(sets, q)).holds


def test_a_batch_is_checked_per_instance():
    result = check(pj.envs.stack([pj.envs.mnl([1, 2, 3], 2), CHAIN]))
    assert result.holds.tolist() == [True, False]
    assert result.best_set.tolist() == [[1, 2], [0, 2]]
    assert result.worst_set.tolist() == [[-1, -1], [0, 1]]
    np.testing.assert_allclose(result.violation, [0, 0.2])
    assert [list(sets) for sets in result.best_sets] == [[(1, 2)], [(0, 2)]]
    assert result[1].worst_arm == 0
    assert "holds on 1 of 2 instances" in repr(result)
    assert check(pj.envs.random_prism(6, 3, instances=50)).holds.all()


def test_the_repr_uses_labels():
    assert "{Nikon, Canon, Sony}" in repr(check(pj.envs.paper("camera")))
    assert "arm 0 earns 0.5 there but 0.3 in {0, 1}" in repr(check(CHAIN))


def test_only_environments_are_checked():
    with pytest.raises(TypeError, match="env must be an environment"):
        check("camera")
