import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import xarray as xr
from check_reference import compare, rows
from scipy import stats
from support import UCB, assert_frequency, assert_mean

import prism_jax as pj
from prism_jax.core import Noise
from prism_jax.core.x64 import enable_x64
from prism_jax.engine import leaping, leaps, methods, platforms, workers
from prism_jax.engine.recorders import named_recorders
from prism_jax.engine.simulation import checked_task
from prism_jax.engine.task import Lanes
from prism_jax.envs.mnl import MNL

CAMERA = pj.envs.paper("camera")
leap = partial(pj.simulate, method="leap")


def plan(learner=UCB, horizon=10**5, env=CAMERA, **changes):
    job = checked_task(env, learner, "", horizon, 0, 200, (), "leap")._replace(**changes)
    return methods.plan(job, 64, platforms.CPU)


def play(plan, lanes, progress=None, seconds=math.inf, tick=lambda _: None):
    return plan.play(lanes, progress, tick, seconds, jax.devices()[0])


def assert_same_law(first, second):
    assert stats.ks_2samp(first, second).pvalue > 1e-3


@pytest.mark.parametrize(("horizon", "runs"), [(100, 8192), (10**4, 1024), (10**7, 64)])
def test_regret_matches_the_reference(horizon, runs):
    (row,) = (row for name, row in rows(horizon) if (name, row["horizon"]) == ("camera", horizon))
    assert compare("camera", row, runs, "leap").agrees


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("env", "alpha"),
    [
        (pj.envs.paper("camera", bound=1e-6), 0.05),
        (pj.envs.independent([0, 2, 3, 3, 1.5], 2, bound=3), 0.5),
        (pj.envs.independent([0.1, 0.5, 0.3, 0.3, 0], 2), 0),
    ],
    ids=["small bound", "certain rewards", "greedy"],
)
def test_it_has_the_law_of_stepping(env, alpha):
    run = partial(pj.simulate, env, pj.learners.UCB(alpha), horizon=600, runs=2048, record="counts")
    leaped, stepped = (run(method=m, checkpoints=[1, 2, 9, 100]) for m in ("leap", "step"))
    assert (leaped.method, stepped.method) == ("leap", "step")
    for name in "regret", "counts", "final_set", "ends_on_best":
        assert leaped[name].dims == stepped[name].dims
        assert_mean(1.0 * leaped[name] - stepped[name], 0, errors=4.5)
    assert_same_law(leaped.pulls[:, 1], stepped.pulls[:, 1])


def test_a_table_that_xla_copies_into_the_kernel_does_not_abort_it():
    name, row = next((name, row) for name, row in rows(100) if name == "preference_matrix")
    assert compare(name, row, 1024, "leap").agrees


def test_readings_within_a_leap_are_those_of_its_rounds():
    data = leap(CAMERA, UCB, horizon=3000, runs=3, checkpoints=3000, record="counts")
    shown = np.diff(data.counts, axis=1, prepend=0)
    assert np.isin(shown, [0, 1]).all()
    gaps = CAMERA.value - CAMERA.q(shown.nonzero()[2].reshape(3, 3000, 3)).sum(-1)
    np.testing.assert_allclose(data.regret, gaps.cumsum(1), rtol=1e-12, atol=1e-12)
    np.testing.assert_array_equal(data.final_set, shown[:, -1])
    np.testing.assert_array_equal(data.pulls, data.counts[:, -1])
    np.testing.assert_array_equal(data.ends_on_best, gaps[:, -1] < 1e-9)


def test_a_run_has_the_same_bits_whatever_else_is_asked(monkeypatch):
    few = leap(CAMERA, UCB, horizon=10**5, runs=70, checkpoints=[7, 5000])
    monkeypatch.setattr(workers, "thread_count", lambda _: 1)
    many = leap(CAMERA, UCB, horizon=10**5, runs=130, checkpoints=[*range(1, 10**5, 50), 7, 5000])
    xr.testing.assert_identical(few, many.sel(run=few.run, t=few.t))
    assert len(np.unique(many.final_regret)) > 120


def test_interruptions_change_no_bit():
    lanes, ticks = Lanes.numbered(np.arange(5), 5), []
    progress = play(plan(), lanes, seconds=0, tick=ticks.append)
    for _ in range(4):
        resumed = plan()  # As if in another process.
        for _ in range(4):
            assert not progress.finished
            progress = play(resumed, lanes, progress, seconds=0, tick=ticks.append)
    progress = play(plan(), lanes, progress, tick=ticks.append)
    assert progress.finished
    assert progress.played == sum(ticks) == 5 * 10**5
    np.testing.assert_equal(progress.arrays, play(plan(), lanes).arrays)


@pytest.mark.exhaustive
def test_each_lane_reads_its_own_row_and_variant():
    other, lanes = pj.envs.paper("camera", bound=2), Lanes.numbered(np.arange(2), 2)
    both = jax.tree.map(lambda *x: np.stack(x), UCB, pj.learners.UCB(0.5))
    mixed = plan(horizon=999, env=pj.envs.stack([CAMERA, other]))
    mixed = methods.plan(mixed._task._replace(learner=both, has_variants=True), 2, platforms.CPU)
    own = np.arange(2, dtype=np.int32)
    arrays = play(mixed, lanes._replace(row=own, variant=own)).arrays
    for lane, (env, alpha) in enumerate([(CAMERA, 2), (other, 0.5)]):
        alone = leap(env, pj.learners.UCB(alpha), horizon=999, runs=2)
        np.testing.assert_array_equal(arrays["regret"][lane], alone.regret[lane])


@pytest.mark.parametrize("k", [1, pytest.param(3, marks=pytest.mark.exhaustive)])
def test_counts_are_exact_at_the_longest_horizon(k):
    """An arm of mean 0 is shown while its bonus exceeds the index of one of mean 1."""
    data = pj.simulate(pj.envs.independent([0, 1, 0], k), UCB, horizon=10**13 - 1, runs=2)
    poor = math.ceil(2 * math.log(10**13)) if k == 1 else 10**13 - 1
    assert data.method == "leap"
    assert (data.pulls == [poor, k * (10**13 - 1) - 2 * poor, poor]).all()
    assert (data.final_regret == (2 * poor if k == 1 else 0)).all()
    assert jnp.zeros(1).dtype == (np.float64 if jax.config.jax_enable_x64 else np.float32)


def test_selection_tells_one_round_in_a_trillion_from_a_tie():
    @jax.jit
    def select(index):
        noise = Noise.from_key(jax.random.key(0), 4096)
        return leaps.select(jnp.tile(index[:, None], 4096), jnp.full(4096, 0.25), 2, noise)

    def shown(*index):
        with enable_x64():
            return np.asarray(select(np.array(index))).sum(1)

    step = 0.25 / 1e13
    assert shown(0.9, 0.25 + step, 0.25, 0.1).tolist() == [4096, 4096, 0, 0]
    assert shown(0.25 - 2 * step, 0.25 - step, 0.25, 0.1).tolist() == [0, 4096, 4096, 0]
    assert_frequency(shown(0.9, np.nextafter(0.25, 1), 0.25, 0.25), 4096, np.r_[3, 1, 1, 1] / 3)


class Renamed(pj.learners.UCB):
    alpha: float = 1.0


class NewIndex(pj.learners.UCB):
    def index(self, tally, context):
        return super().index(tally, context) * jnp.log(context.t + 1)


class Mixin:
    def index(self, tally, context):
        return tally.mean


class Mixed(Mixin, pj.learners.UCB):
    pass


class OptedOut(pj.learners.UCB):
    safe_rounds = None


class NewUpdate(pj.learners.UCB):
    def update(self, state, t, mask, feedback):
        return state


class NewSampler(MNL):
    def sampler(self, instance):
        return super().sampler(instance)


class Timed(NewIndex):
    safe_rounds = pj.learners.UCB.safe_rounds


class Noisy(pj.learners.UCB):
    safe_rounds = pj.learners.UCB.safe_rounds

    def index(self, tally, context):
        return context.noise.uniform(context.n)


@pytest.mark.parametrize(
    ("env", "learner", "record", "obstacle"),
    [
        (CAMERA, UCB, "counts", None),
        (CAMERA, Renamed(), (), None),
        (pj.envs.mixed_mnl([[1, 2, 3]], [1], 2), UCB, (), None),
        (CAMERA, NewIndex(), (), "NewIndex has no safe_rounds"),
        (CAMERA, Mixed(), (), "Mixed has no safe_rounds"),
        (CAMERA, OptedOut(), (), "OptedOut has no safe_rounds"),
        (CAMERA, NewUpdate(), (), "NewUpdate has no safe_rounds"),
        (CAMERA, pj.learners.CUCB(), (), "CUCB has no safe_rounds"),
        (CAMERA, pj.learners.Uniform(), (), "Uniform has no safe_rounds"),
        (pj.envs.ratings(CAMERA), UCB, (), "not binary"),
        (NewSampler(**vars(pj.envs.mnl([1, 2], 1))), UCB, (), "NewSampler has no expectation"),
        (CAMERA, UCB, ["counts", "reward"], "record='reward' needs every round"),
    ],
    ids=lambda x: type(x).__name__,
)
def test_the_choice_of_method(env, learner, record, obstacle):
    def choose(method, horizon):
        return methods.choose(method, env, learner, named_recorders(record, (), learner), horizon)

    assert choose("auto", 10**4) == choose("step", 10**9) == "step"
    assert choose("auto", 10**9) == ("step" if obstacle else "leap")
    with pytest.raises(ValueError, match="horizon must be from 1 to 2,147,483,647 to step"):
        choose("step", 2**31)
    if obstacle:
        for method, horizon in ("leap", 10), ("auto", 2**31):
            with pytest.raises(ValueError, match=obstacle):
                choose(method, horizon)


def test_more_slots_and_smaller_gaps_leap_later():
    def leaps_at(horizon, *envs):
        return [methods.choose("auto", env, UCB, {}, horizon) == "leap" for env in envs]

    flat = partial(pj.envs.flat_gap, 64)
    envs = flat(2, 0.1), flat(2, 100, bound=1000), flat(2, 1e-4), flat(32, 0.1), flat(64, 0.1)
    assert leaps_at(10**6, *envs) == [True, True, False, False, True]
    assert leaps_at(10**6, pj.envs.stack(envs[:2]), pj.envs.stack(envs[:3])) == [True, False]
    assert leaps_at(2**31, pj.envs.flat_gap(10**4, 5000, 1e-4)) == [True]


def test_the_longest_horizon():
    with pytest.raises(ValueError, match="horizon must be from 1 to 10,000,000,000,000"):
        pj.simulate(CAMERA, UCB, horizon=10**13 + 1, runs=1)


@pytest.mark.parametrize(("learner", "name"), [(Timed(), "t"), (Noisy(), "noise")])
def test_a_false_promise_is_an_error(learner, name):
    with pytest.raises(TypeError, match=f"reads context.{name} must not define safe_rounds"):
        leap(CAMERA, learner, horizon=100, runs=1)


@pytest.mark.exhaustive
def test_a_nan_index_is_an_error():
    class Broken(pj.learners.UCB):
        safe_rounds = pj.learners.UCB.safe_rounds

        def index(self, tally, context):
            return jnp.where(tally.pulls > 50, jnp.nan, super().index(tally, context))

    with pytest.raises(ValueError, match="Broken had a NaN index in run 0"):
        leap(CAMERA, Broken(), horizon=10**12, runs=1)


def test_a_users_changed_constant_changes_the_fingerprint():
    class Cautious(pj.learners.UCB):
        def safe_rounds(self, tally, context, bar):
            return share * super().safe_rounds(tally, context, bar)

    prints = set()
    for share in 0.5, 0.5, 0.25:  # noqa: B007
        prints.add(plan(Cautious()).fingerprint)
    assert len(prints) == 2


def test_new_numbers_compile_nothing(compilations):
    leap(CAMERA, UCB, horizon=50, runs=1)
    compilations.clear()
    leap(pj.envs.paper("camera", bound=2), pj.learners.UCB(1), horizon=999, runs=65, seed=4)
    assert not compilations


@pytest.mark.skipif(not leaping.cpu_kernel.TESTED, reason="newer than the versions with the mark")
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "env",
    [CAMERA, pj.envs.flat_gap(100, 8, 0.1), pj.envs.random_utility(np.linspace(0, 1, 70), 2)],
    ids=repr,
)
def test_the_loop_is_one_kernel(env):
    with enable_x64():
        tile = plan(env=env)._tile_on(jax.devices("cpu")[0])
        state, _ = jax.eval_shape(leaping._start, tile)
        assert (
            "xla_cpu_small_call"
            in leaping._advance.lower(tile, state, np.ones((4, 1)), 1).as_text()
        )


@pytest.mark.exhaustive
def test_a_sweep_leaps_where_simulate_would_and_to_the_same_bits(tmp_path):
    def family(mean):
        return pj.envs.independent([0, mean, 0.1], 1)

    given = {"runs": 3, "checkpoints": 1, "record": "counts"}
    data = pj.sweep(family, {"mean": [0.8, 1]}, UCB, horizon=[99, 10**11], out=tmp_path, **given)
    assert set(data.cell_method.sel(horizon=10**11).values.ravel()) == {"leap"}
    assert set(data.cell_method.sel(horizon=99).values.ravel()) == {"step"}
    alone = pj.simulate(family(0.8), UCB, horizon=10**11, **given)
    cell = data.sel(mean=0.8, horizon=10**11).squeeze().sel(t=alone.t)
    for name in "regret", "counts", "pulls":
        np.testing.assert_array_equal(cell[name], alone[name])


def test_a_batch_with_tiny_gaps_steps_for_longer():
    batch = pj.envs.random_prism(8, 3, instances=64)
    assert methods.choose("auto", batch, UCB, {}, 10**7) == "step"
    assert methods.choose("auto", batch, UCB, {}, 10**9) == "leap"
