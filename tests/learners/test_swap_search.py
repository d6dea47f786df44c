from functools import partial
from itertools import combinations
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import rel_entr
from support import UCB, slope

import prism_jax as pj
from prism_jax.core import Feedback, Noise, Problem, Sum
from prism_jax.learners import swap_search

SWAPS = pj.learners.SwapSearch()
PREFLIB = Path(__file__).parents[3] / "shared/data/preflib"
N, K = 6, 3
SETS = 1 + K * (N - K)


def start(rewards="one_winner", n=N, k=K, runs=1, seed=0, bound=1.0):
    problem = Problem(n, k, rewards, jnp.full(runs, 1000), jnp.full(runs, bound))
    return SWAPS.init(problem, Noise.from_key(jax.random.key(seed), runs))


def holding(state, pulls, wins):
    pulls, wins = jnp.int32(np.c_[pulls]), jnp.float32(np.c_[wins])
    indices = jnp.where(pulls > 0, 0, state.known.indices)
    known = state.known._replace(pulls=pulls, wins=Sum(wins, 0 * wins), indices=indices)
    return state._replace(known=known)


@jax.jit
def learn(state, chosen, rounds, wins, t=0):
    last = swap_search.Stretch(chosen[None], None, rounds[None], jnp.float32(wins)[None])
    return state._replace(known=swap_search._learn(state.problem, state.known, last, t))


def by_set(state):
    """(pulls, wins) of each set, the leader first, spelt out with Python's sets."""
    arms = np.argsort(np.ravel(state.known.place)).tolist()
    leader = frozenset(arms[:K])
    sets = [leader, *(leader ^ {drop, add} for drop in arms[:K] for add in arms[K:])]
    wins = np.add(*state.known.wins, dtype=float)
    return dict(zip(sets, zip(np.ravel(state.known.pulls).tolist(), wins.ravel().tolist())))


FIRST = start()


@given(st.lists(st.tuples(*[st.integers(0, most) for most in (SETS - 1, 40, 9)]), max_size=30))
def test_statistics_follow_their_sets_when_the_leader_changes(stretches):
    state = holding(FIRST, np.arange(1, SETS + 1), np.zeros(SETS))
    for chosen, wins, losses in stretches:
        expected = by_set(state)
        leader, shown = next(iter(expected)), list(expected)[chosen]
        expected[shown] = expected[shown][0] + wins + losses, expected[shown][1] + wins
        state = learn(state, chosen, wins + losses, wins)
        after = by_set(state)
        assert next(iter(after)) in (leader, shown)
        assert after == {arms: expected.get(arms, (0, 0)) for arms in after}
        assert np.array_equal(np.isinf(state.known.indices), np.equal(state.known.pulls, 0))


@pytest.mark.parametrize(
    ("leader", "swap", "moves"),
    [
        ((1000, 500), (999, 999), False),  # Fewer pulls.
        ((1000, 500), (1000, 522), False),  # The standard error is 22.4 wins.
        ((1000, 500), (1000, 523), True),
        ((1000, 500), (1498, 750), False),
        ((1000, 500), (1500, 751), True),
        ((1000, 500), (9000, 4500), False),  # A tie.
        ((0, 0), (5, 5), False),
    ],
)
def test_when_a_swap_takes_the_lead(leader, swap, moves):
    state = holding(FIRST, *np.transpose([leader, *[(0, 0)] * (SETS - 1)]))
    assert (next(iter(by_set(learn(state, 4, *swap)))) != next(iter(by_set(state)))) == moves


@pytest.mark.parametrize(
    ("tied", "t", "wins", "moves"),
    [
        (6, 160 * 976, 5, True),  # 1024 + 976 pulls are needed, and an equal mean will do.
        (6, 160 * 977, 5, False),
        (5, 160 * 976, 9, False),  # Only half of the sets.
        (6, 160 * 976, 4, False),
    ],
)
def test_when_it_moves_sideways_and_forgets_the_old_leader(tied, t, wins, moves):
    pulls = 2000 * (np.arange(SETS) < tied)
    state = holding(FIRST, pulls, pulls / 2)
    old, after = next(iter(by_set(state))), by_set(learn(state, SETS - 1, 10, wins, t))
    assert (next(iter(after)) != old) == moves
    assert after[old] == ((0, 0) if moves else (2000, 1000))


@pytest.mark.parametrize(
    ("rewards", "most", "tosses"), [("one_winner", 1, 1), ("independent", K, K), ("real", K, 1)]
)
def test_it_shows_the_set_with_the_largest_kl_bound(rewards, most, tosses):
    rng, blank = np.random.default_rng(0), start(rewards)
    choose = jax.jit(lambda s: SWAPS.select(s, 16, Noise.from_key(jax.random.key(0), 1))[0])

    def excess(q, mean, level):
        return rel_entr(mean, q) + rel_entr(1 - mean, 1 - q) - level

    for _ in range(30):
        pulls = rng.integers(30, 3000, SETS)
        wins = np.floor(rng.uniform(0.7, 0.9, SETS) * pulls * most)
        means, levels = wins / pulls / most, np.log(pulls.sum() / pulls) / pulls / tosses
        bounds = [brentq(excess, one[0], 1 - 1e-12, args=one) for one in zip(means, levels)]
        state = holding(blank, pulls, wins)
        assert set(np.flatnonzero(choose(state))) == list(by_set(state))[np.argmax(bounds)]


def test_counts_stay_exact_to_the_longest_horizon():
    pulls = 2**31 - 1 - 70
    state = holding(start("independent", bound=0.3), [pulls] + [0] * 9, [2**32] + [0] * 9)
    rewards = jnp.where(state.current.mask, 0.3, 0)
    state = SWAPS.update(state, 1, state.current.mask, Feedback(rewards))
    assert state.current.wins == K
    for _ in range(70):
        state = learn(state, 0, 1, K)
    assert next(iter(by_set(state).values())) == (2**31 - 1, 2**32 + 70 * K)


def test_the_state_grows_with_the_swaps_and_not_with_the_sets():
    state = jax.eval_shape(partial(start, n=100, k=5))
    assert sum(leaf.size for leaf in jax.tree.leaves(state)) < 5 * (5 * 95)


def test_too_many_swaps_are_refused():
    with pytest.raises(ValueError, match="here 262,144; its limit is 262,143"):
        pj.simulate(pj.envs.mnl(slope(1024), 512), SWAPS, horizon=1, runs=1)


def from_values(value):
    """Pairs of six arms. Arm 5 takes most of any total, so its own mean misleads."""

    def q(arms):
        return value(*arms) * np.array([0.1, 0.9] if 5 in arms else [0.5, 0.5])

    return pj.envs.from_function(q, 6, 2)


def play(env, learner=SWAPS, horizon=10**5):
    return pj.simulate(env, learner, horizon=horizon, runs=64, checkpoints=[horizon // 2])


def late_share(data):
    return float(1 - data.regret[:, 0].mean() / data.final_regret.mean())


def test_it_learns_where_algorithm_1_does_not():
    env = from_values(lambda a, b: 0.95 - 0.03 * (a + b))
    assert not pj.theory.check(env).holds
    ours, ucb = play(env), play(env, UCB)
    assert late_share(ours) < 0.15 and late_share(ucb) > 0.4
    assert ours.final_regret.mean() < ucb.final_regret.mean() / 10


def test_tied_best_sets_do_not_keep_it_exploring():
    data = play(from_values(lambda a, b: 0.9 - 0.2 * (a > 2) - 0.2 * (b > 2)))
    assert late_share(data) < 0.15


@pytest.mark.parametrize(("level", "best"), [(0.5, 0.6), (0, 1)])
def test_it_leaves_a_plateau(level, best):
    data = play(from_values(lambda *pair: best if pair == (0, 1) else level), horizon=400_000)
    late = data.final_regret - data.regret[:, 0]
    assert late.max() < (best - level) * 200_000 / 10


def test_it_settles_on_a_set_that_no_swap_improves():
    values = dict.fromkeys(combinations(range(6), 2), 0.3)
    values |= {pair: 0.5 for pair in values if {0, 1, 2, 3} & set(pair)}
    data = play(from_values(lambda *pair: (values | {(0, 1): 0.9, (2, 3): 0.8})[pair]))
    assert {tuple(np.flatnonzero(pulls > 50_000)) for pulls in data.pulls} == {(0, 1), (2, 3)}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "env",
    [
        pj.envs.independent(np.where(np.arange(100) % 20 == 7, 2.9, 0.1), 5, bound=3),
        pj.envs.ratings(pj.envs.independent(5 * slope(5), 2, bound=5)),
    ],
    ids=repr,
)
def test_it_finds_the_best_set_with_many_arms_and_with_ratings(env):
    pulls = play(env, horizon=30_000).pulls.values
    assert (np.sort(pulls.argsort()[:, -env.k :]) == pj.theory.check(env).best_set).mean() > 0.99


@pytest.mark.exhaustive
@pytest.mark.skipif(not PREFLIB.is_dir(), reason="needs the PrefLib files")
def test_it_finds_the_best_pair_in_the_burlington_election():
    data = play(pj.envs.ballots(PREFLIB / "00005-00000002.toi", 2), horizon=10**6)
    assert data.final_regret.max() < 16_076 / 10  # Algorithm 1's mean.
    assert late_share(data) < 0.15
