"""Each learner's formulas against known values and plain float64 solvers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize, special
from support import assert_frequency, assert_mean, slope

import prism_jax as pj
from prism_jax import learners
from prism_jax.core import Context, Feedback, Noise, Problem, Tally
from prism_jax.learners.epochs import Epochs
from prism_jax.learners.kl_ucb import kl_upper

NOISE = Noise.from_key(jax.random.key(0))
CAMERA = pj.envs.paper("camera")


def problem(n, k, rewards="one_winner", users=0):
    return Problem(n, k, rewards, jnp.array([10_000]), jnp.ones(1), users)


def kl(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


@pytest.mark.parametrize(
    ("learner", "total", "expected"),
    [
        (learners.CUCB(), 3, 1.131129),
        (learners.CombUCB1(), 3, 1.130222),
        (learners.CUCB(clock="pulls"), 3, 0.3 + np.sqrt(0.15 * np.log(198))),
        (learners.KLUCB(), 3, 0.756023),
        (learners.KLUCB(), 0, 0.369043),
        (learners.KLUCB(), 10, 1),
    ],
    ids=str,
)
def test_indices(learner, total, expected):
    tally, context = (
        Tally(jnp.full(2, 10.0), jnp.full(2, 1.0 * total)),
        Context(100.0, 1e4, 1.0, 2, 2, NOISE),
    )
    np.testing.assert_allclose(learner.index(tally, context), expected, atol=1e-6)


def test_the_kl_solver_is_good_to_1e_6_everywhere():
    edge = np.geomspace(1e-7, 0.5, 60)
    mean, level = np.float32(
        np.meshgrid([0, *edge, *1 - edge, 1], [0, *np.geomspace(1e-9, 25, 150)])
    )
    low, high = mean.astype(float), np.ones(mean.shape)
    for _ in range(50):
        middle = (low + high) / 2
        inside = kl(mean.astype(float), middle) <= level
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    np.testing.assert_allclose(jax.jit(kl_upper)(mean, level), low, atol=1e-6, rtol=0)


def test_cucb_gives_each_arm_a_turn_in_its_first_n_rounds():
    data = pj.simulate(pj.envs.mnl(slope(7), 1), learners.CUCB(), horizon=7, runs=64)
    assert (data.pulls == 1).all()


def test_the_boost_of_bg_cts():
    assert learners.BGCTS().boost(100.0, 2) == pytest.approx(2.326491, abs=1e-6)
    assert learners.BGCTS().boost(1e4, 10) == pytest.approx(3.892827, abs=1e-6)
    assert learners.BGCTS(lam=1).boost(1.0, 2) == pytest.approx(2 * (1 + np.log(1 + np.e)))


@pytest.mark.parametrize(
    ("learner", "rates"),
    [
        (learners.EpsilonGreedy(rate=0.3), np.full(499, 0.3)),
        (learners.EpsilonGreedy(), np.minimum(1, 10 / np.arange(2, 501))),
    ],
    ids=["constant", "falling"],
)
def test_epsilon_greedy_explores_at_its_rate(learner, rates):
    data = pj.simulate(pj.envs.independent([1, 0], 1), learner, horizon=500, runs=1000)
    assert_mean(data.final_regret, 1 + rates[1:].sum() / 2)


def test_the_indices_of_escb():
    mean, pulls, f = jnp.array([[0.3], [0.6]]), jnp.array([[10.0], [20.0]]), np.log(100)
    assert learners.ESCB1().index(mean, pulls, 2, f).item() == pytest.approx(1.458414, abs=2e-6)
    assert learners.ESCB2().index(mean, pulls, 2, f).item() == pytest.approx(1.487697, abs=1e-6)


def test_escb_1_is_below_escb_2_and_is_kl_ucb_for_one_arm():
    rng = np.random.default_rng(0)
    pulls = np.float32(np.ceil(10 ** rng.uniform(0, 7, (3, 500))))
    mean = np.float32(np.round(rng.uniform(-0.1, 1.1, pulls.shape).clip(0, 1) * pulls) / pulls)
    first, second = (
        jax.jit(kind().index, static_argnums=2) for kind in (learners.ESCB1, learners.ESCB2)
    )
    assert (first(mean, pulls, 3, 9.0) <= second(mean, pulls, 3, 9.0) + 2e-6).all()
    np.testing.assert_allclose(
        first(mean[:1], pulls[:1], 1, 9.0)[0], kl_upper(mean[0], 9 / pulls[0]), atol=3e-6
    )


def epochs(runs=1):
    return Epochs(
        problem(20, 5),
        None,
        None,
        jnp.full((1, runs), 250),
        jnp.full((1, runs), 500),
        jnp.array([1000]),
    )


def test_the_index_of_exploration_exploitation():
    assert learners.MNLExploreExploit(cap=None).index(epochs(), NOISE).item() == pytest.approx(
        1.942162, abs=1e-6
    )
    assert learners.MNLExploreExploit().index(epochs(), NOISE).item() == 1


def test_the_draws_of_mnl_thompson():
    def draws(form):
        noise = Noise.from_key(jax.random.key(0), 20_000)
        return learners.MNLThompson(form).index(epochs(20_000), noise)[0]

    assert_mean(draws("beta"), 251 / 500)
    largest_of_5 = 1.1629645
    spread = np.sqrt(50 * 0.75 / 500) + 75 * np.sqrt(np.log(50_000)) / 500
    assert_mean(draws("gaussian"), 0.5 + largest_of_5 * spread)


def test_a_set_is_kept_until_a_round_has_no_winner():
    data = pj.simulate(
        CAMERA,
        learners.MNLThompson(),
        horizon=300,
        runs=8,
        checkpoints=300,
        record=["played", "reward"],
    )
    changed = np.diff(data.played.values, axis=1).any(-1)
    had_winner = np.diff(data.reward.values, axis=1, prepend=0).any(-1)[:, :-1]
    assert changed.any()
    assert not (changed & had_winner).any()


def test_thompson_counts_a_real_reward_as_a_coin():
    class Wins(pj.Recorder):
        def init(self, problem):
            return jnp.zeros(2, jnp.int32)

        def update(self, state, played):
            return played.state.wins

    env = pj.envs.ratings(pj.envs.independent([1, 3.5], 2, bound=5))
    data = pj.simulate(env, learners.Thompson(), horizon=5001, runs=4, record={"wins": Wins()})
    assert_frequency(data.wins.values[:, -1], 5000, np.array([0.2, 0.7]))


def test_the_constants_of_ofu():
    np.testing.assert_allclose(
        learners.OFUMNL().constants(20, 10, 1), [3.198948, 7600.31, 765.96], rtol=1e-5
    )


@pytest.mark.parametrize(("preset", "radius"), [("theory", 0.002), ("theory", 1), ("tuned", 1)])
def test_ofu_follows_a_plain_solver_step_by_step(preset, radius):
    n, k, rng, learner = 5, 3, np.random.default_rng(0), learners.OFUMNL(preset, radius)
    eta, lam, _ = learner.constants(n, k, 1)
    state, update = learner.init(problem(n, k), NOISE), jax.jit(learner.update)
    w, information = np.zeros(n), lam * np.eye(n)

    def model(w, mask):
        p = mask * np.exp(w) / (1 + mask @ np.exp(w))
        return p, np.diag(p) - np.outer(p, p)

    for t in range(1, 200):
        mask = rng.permutation(n) < k
        won = mask & (np.arange(n) == rng.choice([0, 0, 0, 1, n]))
        p, curvature = model(w, mask)
        metric = information + eta * curvature
        w = w - eta * np.linalg.solve(metric, p - won)
        if preset == "theory" and np.linalg.norm(w) > radius:

            def point(nu, metric=metric, w=w):
                return np.linalg.solve(metric + nu * np.eye(n), metric @ w)

            w = point(
                optimize.brentq(lambda nu, point=point: np.linalg.norm(point(nu)) - radius, 0, 1e9)
            )
        information += model(w, mask)[1]
        state = update(state, t, mask[:, None], Feedback(1.0 * won[:, None]))
    np.testing.assert_allclose(state.w.high[:, 0], w, atol=1e-4 * np.linalg.norm(w))
    np.testing.assert_allclose(state.information.high[..., 0], information, rtol=1e-4)


def test_ofu_keeps_steps_too_small_for_float32():
    learner, shown = learners.OFUMNL("tuned"), jnp.ones((1, 1), bool)
    state = learner.init(problem(1, 1), NOISE)
    state = state._replace(w=state.w.add(2.0), information=state.information.add(1e8))
    state = jax.lax.fori_loop(
        0, 10_000, lambda t, s: learner.update(s, t, shown, Feedback(1.0 * shown)), state
    )
    assert state.w.high.item() - 2 == pytest.approx(1e-4 / (1 + np.exp(2)), rel=0.02)


def test_the_radius_of_stagewise():
    assert learners.Stagewise().radius(0.5, jnp.int32(10), 10) == pytest.approx(0.107766, abs=1e-6)


def test_stagewise_ends_on_the_best_set_and_stays():
    env = pj.envs.independent([0.1, 0.9, 0.4, 0.7, 0.1], 2)
    data = pj.simulate(env, learners.Stagewise(), horizon=30_000, runs=64, checkpoints=[20_000])
    assert data.ends_on_best.all()
    np.testing.assert_array_equal(data.regret[:, 0], data.regret[:, 1])


def test_the_evidence_of_winner_beats_all():
    wins = jnp.zeros((10, 10, 1), jnp.int32).at[0, 1].set(30).at[1, 0].set(70)
    evidence = learners.WinnerBeatsAll().evidence(wins)[:, 0]
    np.testing.assert_allclose(evidence, [5.925703, *[0] * 9], rtol=1e-5)
    assert np.log(374) <= evidence[0] < np.log(375)


def test_sparring_with_one_slot_is_ucb1():
    both = {"sparring": learners.Sparring(), "ucb1": learners.CUCB(scale=2, start="unseen")}
    regret = pj.simulate(
        pj.envs.independent(slope(4), 1), both, horizon=2000, runs=1000
    ).final_regret
    assert_mean(regret[0] - regret[1], 0)


@pytest.mark.parametrize(
    "learner",
    [
        learners.MaxMinEM(),
        learners.MaxMinEM(memory=8, groups=3),
    ],
    ids=str,
)
def test_max_min_serves_the_worst_group(learner):
    env = pj.envs.mixed_mnl([[2, 1, 0.1], [0.2, 0.1, 1]], [0.9, 0.1], 2)
    played = pj.simulate(env, learner, horizon=9000, runs=64, record="played").played.sel(
        t=slice(8000, None)
    )
    share = played.sel(arm=[0, 2]).all("arm").mean("t")
    assert (share > 0.5).mean() > 0.8  # The best mean is that of arms 0 and 1.
