from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import every_set

import prism_jax as pj
from prism_jax.envs.table import tabulate
from prism_jax.theory import check, consistency


def may_rank_above(env, i, j):
    """Definition 1 for one pair, as it is written."""
    for rest in combinations(set(range(env.n)) - {i, j}, env.k - 1):
        high, low = env.q([i, *rest]), env.q([j, *rest])
        if min(high[0] - low[0], high.sum() - low.sum(), *(low - high)[1:]) < -1e-12:
            return False
    return True


def assert_sound(env, result):
    if result.holds:
        assert sorted(result.order) == list(range(env.n))
        assert all(may_rank_above(env, *pair) for pair in combinations(result.order, 2))
        return
    assert sorted(o.above for o in result.witness) == sorted(o.below for o in result.witness) != []
    for above, below, others, arm, amount in result.witness:
        change = env.q([above, *others]) - env.q([below, *others])
        effects = {None: -change.sum(), above: -change[0], **dict(zip(others, change[1:]))}
        assert effects[arm] == pytest.approx(amount)
        assert amount > 0


@st.composite
def crowding_models(draw, nudged=False):
    """Arms with an appeal, of which their rivals take a share. Coarse values make many ties."""
    n = draw(st.integers(2, 5))
    sets = every_set(n, draw(st.integers(1, n)))
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    appeal = rng.integers(0, 4, n)[sets]
    q = 0.4 + 0.1 * appeal - 0.02 * rng.integers(2) * (appeal.sum(1, keepdims=True) - appeal)
    for _ in range(rng.integers(3) * nudged):
        q.flat[rng.integers(q.size)] += rng.choice([-0.02, 0.02])
    return pj.envs.from_table(sets, q, "independent")


@settings(max_examples=100)
@given(crowding_models(nudged=True))
def test_the_search_agrees_with_trying_every_order(env):
    allowed = {pair: may_rank_above(env, *pair) for pair in permutations(range(env.n), 2)}
    exists = any(all(map(allowed.get, combinations(p, 2))) for p in permutations(range(env.n)))
    result = consistency(env)
    assert result.holds == exists
    assert_sound(env, result)


@given(crowding_models())
def test_lemma_2_strong_consistency_implies_prism(env):
    result = consistency(env)
    assert result.holds
    assert check(env).holds
    assert tuple(sorted(result.order[: env.k])) in check(env).best_sets


@pytest.mark.parametrize("name", ["camera", "preference_matrix", "random_prism"])
def test_lemma_2_has_no_converse(name):
    env = pj.envs.paper(name)
    result = consistency(env)
    assert check(env).holds
    assert not result.holds
    assert_sound(env, result)
    assert "cannot rank above" in repr(result)


def test_a_loop_of_three_is_found_where_every_pair_can_be_ordered():
    env = pj.envs.preference_matrix(0.1 * np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]]), 0.8)
    result = consistency(env)
    assert len(result.witness) == 3
    assert_sound(env, result)


@pytest.mark.parametrize(
    "env",
    [
        pj.envs.mnl([0.1, 0.3, 0.7, 0.3, 0], 3),
        pj.envs.ratings(pj.envs.independent([0.1, 0.3, 0.7, 0.2], 2)),
        pj.envs.random_utility([0.3, 0.1, 0.2, 0.2, 0.5], 3),
        *(pj.envs.flat_gap(5, k, 0.1, d) for k in (1, 2, 4, 5) for d in (0, 0.05)),
    ],
    ids=repr,
)
def test_closed_forms_agree_with_their_tables(env):
    assert_sound(env, consistency(env))
    assert consistency(env).holds == consistency(tabulate(env)).holds


def test_closed_forms_need_no_table():
    assert consistency(pj.envs.mnl(np.arange(1, 1001), 500)).order[:2] == (999, 998)
    assert not consistency(pj.envs.flat_gap(1000, 50, 0.1, 0.001))


def test_a_batch_is_refused():
    with pytest.raises(ValueError, match="not a batch of 2"):
        consistency(pj.envs.random_prism(4, 2, instances=2))
