"""Exact at long horizons, reproducible, bounded, interruptible, and compiled once."""

import _thread
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import jax
import numpy as np
import pytest
import xarray as xr
from support import UCB, Greedy, showing, slope

import prism_jax as pj
from prism_jax.engine import arguments, calls, platforms, stepping, workers
from prism_jax.engine.rounds import Tile

CAMERA = pj.envs.paper("camera")
on_cpu = pytest.mark.skipif(jax.default_backend() != "cpu", reason="specific to the CPU")


@on_cpu
def test_counts_and_sums_still_rise_past_2_to_the_24():
    env, horizon = pj.envs.independent([1, 1, 0.9], 2), 2**24 + 1001
    data = pj.simulate(env, showing([0, 2], 3), horizon=horizon, runs=1, record="reward")
    assert data.pulls.values.tolist() == [[horizon, 0, horizon]]
    assert data.reward[0, -1, 0] == horizon
    np.testing.assert_allclose(data.regret[0], 0.1 * data.t, rtol=1e-7)


def test_the_last_rounds_of_the_longest_horizon_are_counted():
    horizon, lane = 2**31 - 1, np.zeros(1, int)
    env = arguments.environment(pj.envs.independent([1, 1, 0], 2))
    seed = np.zeros(2, np.uint32)
    tile = Tile(*arguments.narrowed((env, UCB, {}, horizon, seed, lane, lane)))
    state, done = jax.jit(Tile.start)(tile), np.int32(horizon - 300)
    counts = np.array([[done - 50], [done - 50], [100]], np.int32)
    state = state._replace(
        learner=state.learner._replace(pulls=counts, wins=counts * (counts > 100))
    )
    settings = platforms.settings_for(platforms.current_device())
    state = jax.jit(Tile.advance, static_argnums=4)(tile, state, done, np.int32(horizon), settings)
    assert state.pulls[:, 0].tolist() == [horizon - 50, horizon - 50, 100]
    assert state.shown == 2


MODELS = {
    "table": lambda: CAMERA,
    "mnl": lambda: pj.envs.paper("mnl"),
    "large mnl": lambda: pj.envs.mnl(slope(130), 3),
    "large random utility": lambda: pj.envs.random_utility(slope(70), 5),
    "batch": lambda: pj.envs.random_prism(6, 2, instances=3),
}


@pytest.mark.parametrize("name", MODELS)
def test_run_i_is_the_same_with_5_runs_and_with_5000(name):
    few, many = (pj.simulate(MODELS[name](), UCB, horizon=270, runs=runs) for runs in (5, 5000))
    xr.testing.assert_identical(few, many.isel(run=slice(5)))


@pytest.mark.parametrize("learner", [UCB, Greedy()], ids=repr)
def test_a_run_does_not_depend_on_how_it_is_driven(learner, monkeypatch):
    env, options = pj.envs.paper("mnl"), {"horizon": 1500, "runs": 130, "seed": 4}
    expected = pj.simulate(env, learner, checkpoints=[700], **options)

    def assert_same(data):
        xr.testing.assert_equal(data[list(expected)].sel(t=expected.t), expected)

    assert_same(pj.simulate(env, learner, checkpoints=1500, record="counts", **options))
    both = pj.simulate(
        env, {"a": pj.learners.Uniform(), "b": learner}, checkpoints=[700], **options
    )
    assert_same(both.sel(learner="b", drop=True))
    monkeypatch.setattr(calls, "_SECONDS", 1e-4)
    for threads in 1, 5:
        monkeypatch.setattr(workers, "thread_count", lambda _, threads=threads: threads)
        assert_same(pj.simulate(env, learner, checkpoints=[700], **options))


def test_seeds_instances_and_runs_all_get_their_own_noise():
    twins = pj.envs.stack([pj.envs.paper("mnl")] * 2)
    pulls = [pj.simulate(twins, UCB, horizon=300, runs=3, seed=s).pulls for s in (0, 1, 2**32)]
    assert len(np.unique(np.reshape(pulls, (18, 20)), axis=0)) == 18


def test_learners_share_the_environments_noise():
    learners = {"a": showing([0, 1], 4), "b": showing([0, 2], 4)}
    env = pj.envs.independent([0.5, 0.4, 0.3, 0.2], 2)
    reward = pj.simulate(env, learners, horizon=100, runs=8, record="reward").reward.sel(arm=0)
    np.testing.assert_array_equal(reward.sel(learner="a"), reward.sel(learner="b"))


def test_new_numbers_compile_nothing(compilations):
    pj.simulate(pj.envs.mnl(slope(9), 4), UCB, horizon=100, runs=10)
    assert compilations
    compilations.clear()
    env = pj.envs.mnl(slope(9) ** 2, 4, outside=3, bound=2, labels=list("abcdefghi"))
    pj.simulate(env, [pj.learners.UCB(1), pj.learners.UCB(3)], horizon=12_345, runs=333, seed=9)
    assert not compilations


def test_memory_does_not_follow_the_horizon(monkeypatch):
    held, advance = [], stepping._compiled(platforms.settings_for(platforms.current_device()))

    def watched(*args):
        sizes = advance.lower(*args).compile().memory_analysis() if not held else None
        held.append(
            sum(x.nbytes for x in jax.live_arrays()) + (sizes.temp_size_in_bytes if sizes else 0)
        )
        return advance(*args)

    def peak(horizon):
        held.clear()
        pj.simulate(CAMERA, UCB, horizon=horizon, runs=1, checkpoints=1)
        return max(held)

    monkeypatch.setattr(stepping, "_compiled", lambda _: watched)
    monkeypatch.setattr(calls, "_SECONDS", 0.01)
    assert peak(10**6) < peak(1000) + 4e6  # One float for each round and lane would be 256 MB.


@on_cpu
@pytest.mark.parametrize("cost", [1e-6, 1e-3, 0.3])
def test_no_call_outlasts_the_two_seconds_that_ctrl_c_may_take(cost, monkeypatch):
    """On a clock where each round takes `cost` seconds."""
    calls, advance = [], stepping._compiled(platforms.settings_for(platforms.current_device()))

    def slow(tile, state, done, stops):
        calls.append(cost * (stops[-1] - done))
        return advance(tile, state, done, stops)

    monkeypatch.setattr(stepping, "_compiled", lambda _: slow)
    monkeypatch.setattr(stepping, "time", SimpleNamespace(perf_counter=lambda: sum(calls)))
    pj.simulate(CAMERA, UCB, horizon=round(3 / cost), runs=1, checkpoints=1, method="step")
    assert max(calls) < 1
    assert len(calls) < 30


def test_a_changed_constant_is_never_ignored(compilations):
    constants = {"bonus": 0.0, "bias": np.zeros(6)}

    class Mine(pj.IndexLearner):
        def index(self, tally, context):
            return tally.mean + constants["bonus"] / tally.pulls + constants["bias"]

    def regrets():
        many = pj.simulate(CAMERA, Mine(), horizon=300, runs=8).final_regret.mean().item()
        return many, pj.rollout(CAMERA, Mine(), jax.random.key(0), 300).final_regret.item()

    first = regrets()
    compilations.clear()
    assert regrets() == first
    assert not compilations
    constants["bonus"] = 50.0
    second = regrets()
    constants["bias"] = 100.0 * np.arange(6)
    assert len({*first, *second, *regrets()}) >= 5


def test_runs_too_big_for_one_tile_are_split(monkeypatch):
    expected, widths = pj.simulate(CAMERA, UCB, horizon=300, runs=40), set()

    class Watched(pj.learners.UCB):
        def init(self, problem, noise):
            widths.update(problem.horizon.shape)
            return super().init(problem, noise)

    small = platforms.settings_for(platforms.current_device())._replace(tile_bytes=10_000)
    monkeypatch.setattr(platforms, "settings_for", lambda _: small)
    xr.testing.assert_equal(pj.simulate(CAMERA, Watched(), horizon=300, runs=40), expected)
    assert 16 in widths


def test_ctrl_c_stops_the_call_and_its_threads():
    expected = pj.simulate(CAMERA, UCB, horizon=100, runs=300)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        pj.simulate(CAMERA, UCB, horizon=2**31 - 1, runs=300, method="step")  # An hour long.
    for thread in threading.enumerate():
        if thread.name.startswith("prism_jax"):
            thread.join(60)
            assert not thread.is_alive()
    xr.testing.assert_identical(pj.simulate(CAMERA, UCB, horizon=100, runs=300), expected)


@pytest.mark.parametrize(
    ("place", "progress", "shown"),
    [
        ("pipe", None, False),
        ("terminal", None, True),
        ("notebook", None, True),
        ("terminal", False, False),
        ("pipe", True, True),
    ],
)
def test_where_the_progress_bar_shows(place, progress, shown, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: place == "terminal")
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    pj.simulate(CAMERA, UCB, horizon=1000, runs=5, progress=progress)
    out, err = capsys.readouterr()
    assert not out
    assert ("/5.00k [00:00<" in err) if shown else not err


def test_one_bar_carries_on_over_several_sets_of_jobs():
    with workers.progress_bar(12, True) as bar:
        for rounds in 7, 5:
            workers.run_all(iter([lambda tick, _, rounds=rounds: tick(rounds)]), [None], bar)
        assert bar.n == 12


def python(script):
    return subprocess.run(
        [sys.executable, "-c", script], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def test_importing_changes_no_setting_and_starts_no_back_end():
    python(
        "import sys, prism_jax as pj, prism_jax.cli\n"
        "assert 'jax' not in sys.modules\n"
        "import jax\n"
        "before = dict(jax.config.values)\n"
        "[getattr(pj, name) for name in pj.__all__], pj.envs.paper('camera'), pj.learners.UCB()\n"
        "assert before.items() <= jax.config.values.items()\n"
        "jax.config.update('jax_num_cpu_devices', 3)  # Raises once a back end has started."
    )


@on_cpu
def test_64_bit_mode_gives_the_same_runs():
    script = (
        "import numpy as np, prism_jax as pj\n"
        "w = np.linspace(1, 0.1, 110)\n"
        "for env in pj.envs.paper('camera', 'independent'), pj.envs.mnl(w, 2), "
        "pj.envs.random_utility(w, 40):\n"
        "    print(pj.simulate(env, pj.learners.UCB(), horizon=99, runs=2).final_regret.values)"
    )
    assert python(script) == python(
        "import jax; jax.config.update('jax_enable_x64', True)\n" + script
    )


def test_users_code_works_in_64_bit_mode():
    python(
        "import jax, jax.numpy as jnp, prism_jax as pj\n"
        "jax.config.update('jax_enable_x64', True)\n"
        "class Mine(pj.Learner):\n"
        "    def init(self, problem, noise): return jnp.zeros(6), 0\n"
        "    def select(self, state, t, noise): return pj.top_k(state[0], 3, noise), state\n"
        "    def update(self, state, t, mask, feedback): return feedback.rewards, t\n"
        "assert pj.simulate(pj.envs.paper('camera'), Mine(), horizon=9, runs=1).pulls.sum() == 27"
    )


def test_a_users_environment_inside_ours_is_traced_afresh():
    coins, gap = pj.envs.independent([0.5, 0.5], 1), [1.0]

    class Mine(type(coins)):
        def sampler(self, instance):
            pull = super().sampler(instance)
            return lambda *args: pull(*args)._replace(
                gap=np.full(len(instance), gap[0], np.float32)
            )

    env = pj.envs.ratings(Mine(**vars(coins)))
    for gap[0] in 1.0, 2.0:
        assert pj.simulate(env, UCB, horizon=10, runs=1).final_regret == 10 * gap[0]
