"""A sweep's cells are `simulate`'s runs, however they are grouped."""

import copy
from fractions import Fraction
from functools import partial

import jax
import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from support import UCB, slope

import prism_jax as pj
from prism_jax.engine import platforms, stepping
from prism_jax.studies.sweeping import bundles, cells
from prism_jax.studies.sweeping.results import Results

FLAT = partial(pj.envs.flat_gap, gap=0.1)
CAMERA = pj.envs.paper("camera")
SMALL = {"horizon": 300, "runs": 5}


def assert_cell(cell, env, learner, **settings):
    alone = pj.simulate(env, learner, **SMALL | settings)
    cell = cell.sel(t=alone.t, arm=alone.arm)
    assert cell.completed.all()
    for name in alone.keys() - {"gap"}:
        np.testing.assert_array_equal(cell[name], alone[name], name)
    np.testing.assert_array_equal(cell["env_gap" if "env_gap" in cell else "gap"], alone.gap)


def test_a_grid_with_impossible_cells():
    learners = {"ucb": UCB, "greedy": pj.learners.UCB(0)}
    with pytest.warns(UserWarning, match=r"2 of 8 cells are impossible.*\n.*n = 3, k = 4"):
        data = pj.sweep(FLAT, {"n": [3, 6], "k": [2, 4]}, learners, record="counts", **SMALL)
    assert data.regret.dims == ("n", "k", "learner", "run", "t")
    assert data.gap.dims == ("n", "k")
    assert_cell(data.sel(n=3, k=2, learner="ucb"), FLAT(3, 2), UCB, record="counts")
    assert_cell(data.sel(n=6, k=4, learner="greedy"), FLAT(6, 4), learners["greedy"])
    assert (data.pulls.sel(n=3, k=2, arm=[3, 4, 5]) == 0).all()
    empty = data.sel(n=3, k=4)
    assert not empty.completed.any()
    assert all(empty[name].isnull().all() for name in ("regret", "pulls", "ends_on_best", "gap"))
    assert "n = 3, k = 4" in data.attrs["impossible"]


def test_a_learner_past_its_limit_leaves_its_cell_empty():
    study = pj.studies.Study(
        partial(FLAT, k=4), {"n": [5, 200]}, [UCB, pj.learners.ESCB2()], **SMALL
    )
    assert [line.split(":")[0] for line in study.impossible] == ["n = 200, learner = ESCB2"]


def test_a_fixed_environment_is_not_passed_off_as_another_size():
    study = pj.studies.Study({"a": CAMERA, "b": FLAT}, {"n": [6, 10], "k": [3]}, UCB, **SMALL)
    assert study.impossible == ["n = 10, k = 3, environment = a: camera has a fixed n of 6"]


MODELS = {
    "mnl": lambda x: pj.envs.mnl(slope(9) ** x, 4, bound=x),
    "batch of tables": lambda x: pj.envs.random_prism(6, 2, seed=x, instances=3),
    "flat gap": lambda x: pj.envs.flat_gap(6, 2, gap=x / 20),
    "ratings": lambda x: pj.envs.ratings(pj.envs.independent(slope(4) ** x, 2)),
    "random utility": lambda x: pj.envs.random_utility(slope(70) * x, 5),
}


@pytest.mark.parametrize(
    "name", ["mnl", *(pytest.param(x, marks=pytest.mark.exhaustive) for x in list(MODELS)[1:])]
)
def test_small_cells_share_tiles_and_keep_their_bits(name, monkeypatch):
    played, play = [], stepping.Stepping.play
    monkeypatch.setattr(
        stepping.Stepping, "play", lambda *a: played.append(len(a[1].run)) or play(*a)
    )
    data = pj.sweep(MODELS[name], {"x": [1, 2, 3], "alpha": np.linspace(0.5, 3, 6)}, UCB, **SMALL)
    assert sorted(played)[1:] == [64] * (data.completed.size // 64)
    assert data.alpha.dtype == float
    for x, alpha in (1, 0.5), (2, 2.5), (3, 3.0):
        assert_cell(data.sel(x=x, alpha=alpha), MODELS[name](x), pj.learners.UCB(alpha))


def test_cells_of_one_shape_compile_once_however_they_are_bundled(compilations, monkeypatch):
    def run(count):
        return pj.sweep(partial(FLAT, 7, 3), {"gap": np.arange(1, count + 1) / 50}, UCB, **SMALL)

    whole = run(11)
    assert_cell(whole.sel(gap=0.1), FLAT(7, 3), UCB)
    monkeypatch.setattr(bundles, "_STACK_BYTES", 4 * 56)  # Four environments.
    monkeypatch.setattr(cells, "_KEPT_BYTES", 100)
    run(4)
    compilations.clear()
    xr.testing.assert_identical(run(11), whole)
    assert not compilations


def test_a_name_goes_only_to_those_that_take_it():
    learners = [pj.learners.UCB, pj.learners.Uniform()]
    study = pj.studies.Study({"a": CAMERA}, {"alpha": [1, 2, 3]}, learners, **SMALL)
    assert (study.cells, study.rounds) == (6, 4 * 5 * 300)
    data = study.run().sel(environment="a")
    assert_cell(data.sel(alpha=3, learner="UCB"), CAMERA, pj.learners.UCB(3))
    assert_cell(data.sel(alpha=3, learner="Uniform"), CAMERA, learners[1])
    assert data.label[3] == "Digital Camera"


def test_each_horizon_is_its_own_run_on_shared_checkpoints():
    data = pj.sweep(CAMERA, {}, UCB, horizon=[1e2, 777, 2000], runs=5, record="played")
    for horizon in 100, 777, 2000:
        cell = data.sel(horizon=horizon).dropna("t", subset=["regret"])
        assert cell.t[-1] == horizon
        assert_cell(cell, CAMERA, UCB, horizon=horizon, checkpoints=cell.t.values, record="played")
    assert data.played.sel(horizon=100, t=2000).isnull().all()


def test_a_list_of_cells():
    grid = [{"gap": 1 / np.sqrt(t), "horizon": t} for t in (100, 400)]
    data = pj.sweep(partial(FLAT, 3, 2), grid, UCB, runs=5, checkpoints=[50, 300])
    assert data.horizon.dims == ("cell",)
    assert data.t.values.tolist() == [50, 100, 300, 400]
    assert_cell(data.sel(cell=1), FLAT(3, 2, gap=0.05), UCB, horizon=400, checkpoints=[50, 300])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grid": {"n": [4], "k": [2], "alpah": [1]}}, "'alpah', which neither.*mean 'alpha'"),
        ({"grid": {"n": [4], "k": [2], "gap": [0.1, 7]}}, "at n = 4, k = 2, gap = 7.0: gap = 7"),
        ({"grid": {"n": [4], "k": [2], "alpha": [1, -1]}}, "alpha = -1: alpha must be"),
        ({"grid": {"n": [4], "k": [2, 0]}}, "k = 0: k .* must be from 1"),
        ({"grid": {"n": [4], "k": [2, 5.5]}}, "whole number"),
        ({"grid": {"n": [4, 4], "k": [2]}}, "n lists 4 2 times"),
        ({"grid": {"n": 4, "k": [2]}}, "must be a list of values"),
        ({"grid": {"n": [], "k": [2]}}, "n must have 1 to"),
        ({"grid": {"n": range(10**12), "k": [2]}}, "n must have 1 to"),
        ({"grid": {"n": range(2000), "k": range(2000)}}, "4,000,000 cells"),
        ({"grid": {"n": [4]}}, "missing 1 required .* 'k'"),
        ({"grid": {"n": [2], "k": [3]}}, "no cell is possible"),
        ({"grid": [{"n": 4, "k": 2}, {"n": 4}]}, "every cell must set the same names"),
        ({"grid": {"n": [4], "k": [2], "horizon": [5]}}, "horizon must be given once"),
        ({"learner": pj.learners.OFUMNL()}, "needs one_winner rewards"),
        ({"learner": [UCB, pj.learners.UCB(1)], "grid": {"alpha": [3]}}, "differ in alpha"),
        ({"learner": "ucb"}, "each learner must be"),
        ({"env": lambda n, k: None}, "env must be an environment"),
        ({"env": lambda t: CAMERA, "grid": {"t": [1]}}, "cannot sweep 't'"),
        ({"env": lambda n: pj.envs.random_prism(4, 2, 0, n), "grid": {"n": [2, 3]}}, "instances"),
        ({"horizon": [10, 0.5]}, "horizon must be a whole number"),
        ({"runs": 10**7, "checkpoints": 10**6, "horizon": 10**6}, "GiB is free"),
        ({"record": {"set_size": "played"}}, "cannot use the name 'set_size'"),
        ({"record": {"n": "played"}}, "cannot use the name 'n'"),
        ({"shard": (2, 2)}, "counted from 0"),
        ({"client": "localhost"}, "client must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(changes, message, compilations, tmp_path):
    call = {"env": FLAT, "grid": {"n": [4], "k": [2]}, "learner": UCB, **SMALL} | changes
    with pytest.raises((ValueError, TypeError), match=message):
        pj.sweep(**call, out=tmp_path / "out")
    assert not compilations
    assert not (tmp_path / "out").exists()


def test_an_environment_that_changes_between_builds_is_refused(monkeypatch):
    monkeypatch.setattr(cells, "_KEPT_BYTES", 0)
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="two different environments"):
        pj.sweep(lambda: pj.envs.mnl(rng.random(9), 4), {}, UCB, **SMALL)


def test_a_users_learner_is_traced_per_shape_and_a_fault_names_its_cell():
    traces = []

    class Mine(pj.IndexLearner):
        c: float = 1.0
        salt: object = None

        def index(self, tally, context):
            traces.append(1)
            return tally.mean + (self.c / tally.pulls) ** 0.5

    with pytest.raises(ValueError, match="at c = -1: learner Mine showed 0 arms"):
        pj.sweep(CAMERA, {"c": [*range(1, 40), -1]}, Mine(), **SMALL)
    traces.clear()
    pj.sweep(CAMERA, {"c": range(1, 21)}, Mine(salt=jax.random.key(0)), **SMALL)
    assert len(traces) <= 4


def test_a_study_refuses_code_that_changed_after_it_was_keyed(tmp_path):
    sign = [1.0]

    class Mine(pj.IndexLearner):
        def index(self, tally, context):
            return sign[0] * tally.mean

    study = pj.studies.Study(CAMERA, {}, Mine(), **SMALL)
    sizes = {"runs": 5, "instances": None, "shards": 1, "settings": platforms.CPU, "devices": 1}
    (work,) = bundles.tiles(study._cells, lambda _: np.arange(5), **sizes)
    sign[0] = -1.0
    with pytest.raises(ValueError, match="make the Study again"):
        study.run(tmp_path)
    assert not list(tmp_path.glob("pieces/*"))
    with pytest.raises(ValueError, match="a worker has other code"):
        _ = copy.copy(work.bundle).plan


def test_finished_tiles_leave_the_others_as_they_were_on_accelerators():
    study = pj.studies.Study(CAMERA, {}, UCB, horizon=10, runs=80_000)
    sizes = {"runs": 80_000, "instances": None, "shards": 1, "settings": platforms.ACCELERATOR}

    def keys(done):
        works = bundles.tiles(study._cells, lambda _: np.arange(done, 80_000), devices=8, **sizes)
        return [work.key for work in works]

    assert len(keys(0)) == 8
    assert keys(3 * 10_240) == keys(0)[3:]


def test_shards_share_the_long_horizons():
    grid, horizons = {"gap": np.arange(1, 21) / 50}, [1e2, 1e3, 1e4, 1e5]
    study = pj.studies.Study(partial(FLAT, 3, 2), grid, UCB, horizon=horizons, runs=64)
    results = Results(study._outline)
    loads = [
        sum(len(results.missing(x.key, (i, 4))) * x.task.horizon for x in study._cells)
        for i in range(4)
    ]
    assert max(loads) < 1.5 * min(loads)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([2**63, 2**63 + 1, 1], [2**63, 2**63 + 1, 1]),
        ([10**20, 1], [str(10**20), "1"]),
        ([Fraction(1, 2), 1], [0.5, 1.0]),
        ([None, 0.5], ["None", "0.5"]),
        ([CAMERA, FLAT(3, 2)], ["camera", "flat_gap"]),
        ([np.ones(2), np.zeros(2)], [0, 1]),
    ],
)
def test_any_values_can_be_swept_stored_and_drawn(values, labels, tmp_path):
    pj.sweep(lambda low: CAMERA, {"low": values}, UCB, out=tmp_path, **SMALL)
    data = pj.load(tmp_path)
    assert data.low.values.tolist() == labels
    assert len(pj.plot.final(data, "low", ax=Figure().subplots()).lines[0].get_xdata()) == len(
        labels
    )
