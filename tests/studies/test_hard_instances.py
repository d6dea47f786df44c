from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import UCB, every_set, showing

import prism_jax as pj
from prism_jax.studies import instance_space
from prism_jax.studies.hard_instances import _evolve, hard_instance
from prism_jax.studies.instance_space import InstanceSpace

search = partial(hard_instance, starts=2, population=32, generations=25)
REWARDS = st.sampled_from(["independent", "one_winner"])
SIZES = st.integers(1, 6).flatmap(lambda n: st.tuples(st.just(n), st.integers(1, n)))


@given(SIZES, REWARDS, st.floats(1e-6, 1), st.sampled_from([1, 0.3, 50]), st.integers(0, 99))
def test_every_point_meets_the_constraints(sizes, rewards, share, bound, seed):
    n, k = sizes
    gap = share * bound / (k if rewards == "one_winner" else 1)
    space, rng = InstanceSpace(n, k, gap, rewards, bound), np.random.default_rng(seed)
    points = rng.normal(size=(12, space.size)) * np.geomspace(0.1, 1000, 12)[:, None]
    sets = every_set(n, k)
    for env in space.at(points), space.flat():
        q = env.q(sets).reshape(-1, *sets.shape)
        totals = q.sum(-1)
        assert env.rewards == rewards and q.min() >= 0 and q.max() <= bound
        assert rewards == "independent" or totals.max() <= bound * (1 + 1e-12)
        assert (totals[:, :1] - totals[:, 1:] >= gap - 1e-12 * bound).all()
        for arm in range(k):
            assert (q[:, sets == arm] >= q[:, :1, arm]).all()


@pytest.mark.parametrize("rewards", ["independent", "one_winner"])
def test_any_table_that_meets_them_has_a_point(rewards):
    env = pj.envs.random_prism(6, 3, rewards=rewards)
    space = InstanceSpace(6, 3, env.gap / 2, rewards, 1.0)
    q = env.q(space.sets)
    floor = np.where(space.sets < 3, q[0][space.sets.clip(max=2)], 0)
    floor[0] = space.gap
    shares = (q - floor) / (instance_space._CEILING - floor)
    point = np.zeros(space.size)
    point[: q.size] = (shares.ravel() - 0.5) / instance_space._OWN
    np.testing.assert_allclose(space.at(point).q(space.sets), q, atol=1e-12)


def test_starts_differ_and_reach_both_edges():
    space = InstanceSpace(6, 3, 0.1, "independent", 1.0)
    levels = space.at(space.starts(24, np.random.default_rng(0))).q([0, 1, 2]).mean(1)
    assert np.histogram(levels, [0, 0.1 + 1e-9, 0.4, 0.7, 0.9999, 1])[0].all()


def test_evolution_climbs_a_noisy_hill_from_each_start():
    rng, tops = np.random.default_rng(0), np.array([[3.0, -2, 0], [-1, 1, 2]])

    def fitness(points):
        return rng.normal(0, 0.1, points.shape[:-1]) - ((points - tops) ** 2).sum(-1)

    points, history = _evolve(fitness, np.zeros((2, 3)), 31, 80, rng)
    np.testing.assert_allclose(points, tops, atol=0.1)
    assert history.shape == (2, 80)


def test_it_finds_a_known_worst_case():
    # Showing two outsiders for ever costs most when they earn 0 and the best arms earn B.
    result = search(showing([3, 4], 5), 5, 2, 0.2, horizon=100, bound=3)
    np.testing.assert_allclose(result.env.q([[0, 1], [3, 4]]), [[3, 3], [0, 0]], atol=1e-4)
    np.testing.assert_allclose(result.regret.final_regret, [600, 20], rtol=1e-4)
    np.testing.assert_allclose(result.regret.late, 0.5, rtol=1e-4)
    assert result.regret.scaled["flat_gap"] == pytest.approx(20 * 0.2 / (9 * 5 * np.log(100)))
    assert "still growing" in repr(result)


def test_it_matches_the_flat_gap_against_algorithm_1():
    result = search(UCB, 5, 2, 0.2, horizon=20_000)
    found, flat = result.regret.loc["found"], result.regret.loc["flat_gap"]
    assert result.check.holds and result.check.gap >= 0.2 - 1e-12
    assert result.history[:, 0].max() < 0.9 * flat.scaled
    assert found.high > flat.low
    again = pj.summary(pj.simulate(result.env, UCB, horizon=20_000, runs=512, seed=1)).iloc[0]
    assert again.low < found.high and found.low < again.high
    assert "PRISM holds" in repr(result) and "still growing" not in repr(result)


def test_the_seed_fixes_the_result():
    first, again, other = (
        search(UCB, 5, 2, 0.2, horizon=100, generations=2, seed=seed) for seed in (1, 1, 2)
    )
    assert first.regret.equals(again.regret) and np.array_equal(first.history, again.history)
    assert not np.array_equal(first.history, other.history)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("learner", "k"), [(pj.learners.MNLExploreExploit(), 2), (UCB, 1), (UCB, 3)], ids=repr
)
def test_other_learners_and_sizes_with_one_winner(learner, k):
    result = search(learner, 3, k, 0.1, horizon=1e3, rewards="one_winner", generations=10)
    assert result.check.holds and result.env.rewards == "one_winner"
    assert (result.regret.final_regret["found"] == 0) == (k == 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gap": 0}, "gap .* must be from 1e-09 to 1, not 0"),
        ({"gap": 0.6, "rewards": "one_winner"}, "gap .* must be from 1e-09 to 0.5, not 0.6"),
        ({"rewards": "real"}, "rewards must be one of"),
        ({"k": 6}, "k .* must be from 1 to 5"),
        ({"n": 60, "k": 30}, "past the limit of 2\\^28"),
        ({"n": 30, "k": 7}, "64 instances has 912,038,400 entries"),
        ({"horizon": 1}, "horizon must be from 2"),
        ({"population": 1}, "population must be from 2"),
        ({"starts": 0}, "starts must be from 1"),
        ({"generations": 2.5}, "generations must be a whole number"),
        ({"runs": 1}, "runs must be from 2"),
        ({"progress": "yes"}, "progress must be"),
        ({"learner": [UCB]}, "learner must be a Learner"),
        ({"learner": pj.learners.OFUMNL()}, "OFUMNL needs one_winner rewards"),
    ],
    ids=str,
)
def test_bad_input_is_refused_before_any_work(change, message, compilations):
    with pytest.raises((TypeError, ValueError), match=message):
        search(**{"learner": UCB, "n": 5, "k": 2, "gap": 0.1, "horizon": 100} | change)
    assert not compilations
