"""Whatever stops a stored sweep, the same call carries on to the same bits."""

import errno
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import h5py
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import xarray as xr
from support import UCB, Greedy

import prism_jax as pj
from prism_jax.engine import stepping
from prism_jax.studies.sweeping import ledger, storage

CAMERA = pj.envs.paper("camera")


def run(out, alphas=(1, 2, 3), **changes):
    settings = {"horizon": 400, "runs": 128, "record": "played"} | changes
    return pj.sweep(CAMERA, {"alpha": alphas}, UCB, out=out, **settings)


@pytest.fixture
def rounds(monkeypatch):
    """The rounds that each call of the engine plays."""
    counts, play = [], stepping.Stepping.play

    def counted(self, lanes, progress, *rest):
        after = play(self, lanes, progress, *rest)
        counts.append(after.played - (progress.played if progress else 0))
        return after

    monkeypatch.setattr(stepping.Stepping, "play", counted)
    return counts


def test_only_what_is_new_is_computed(tmp_path, rounds):
    expected = run(None, (1, 2, 3, 4), runs=150)
    steps = [((1, 2), 100, 200), ((1, 2), 100, 0), ((2, 1), 70, 0), ((1, 2, 3, 4), 150, 400)]
    for alphas, runs, new in steps:
        rounds.clear()
        data = run(tmp_path, alphas, runs=runs)
        assert sum(rounds) == 400 * new
        xr.testing.assert_identical(data, expected.sel(alpha=[*alphas], run=range(runs)))
        xr.testing.assert_identical(pj.load(tmp_path), data)
    earlier = sorted((tmp_path / "sweeps").iterdir())
    assert [pj.load(file).sizes["run"] for file in earlier] == [100, 70, 150]
    data.to_netcdf(tmp_path / "copy.nc", engine="h5netcdf")
    xr.testing.assert_identical(pj.load(tmp_path / "copy.nc"), data)


def test_pieces_are_netcdf_with_a_format_version(tmp_path):
    data = run(tmp_path, [2])
    (file,) = (tmp_path / "pieces").iterdir()
    piece = xr.load_dataset(file, engine="h5netcdf")
    assert piece.attrs["format_version"] == 1
    assert piece.played.dims == ("lane", "t", "arm")
    assert piece.played.dtype == bool
    np.testing.assert_array_equal(piece.regret, data.regret[0])
    with pytest.raises(ValueError, match="open its folder"):
        pj.load(file)


def test_a_folder_of_format_1_opens_whole():
    data = pj.load(Path(__file__).parent / "format-1")
    assert data.completed.all()
    assert data.regret.shape == (2, 3, 2)
    assert (data.pulls.sum("arm") == 3 * 40).all()
    assert (data.regret.sel(t=40) == data.final_regret).all()
    assert data.final_regret.min() > 0


def test_a_later_format_is_refused(tmp_path):
    run(None, [2]).assign_attrs(format_version=2).to_netcdf(tmp_path / "x.nc", engine="h5netcdf")
    with pytest.raises(ValueError, match="format version 2; upgrade"):
        pj.load(tmp_path / "x.nc")
    h5py.File(tmp_path / "y.nc", "w").close()
    (tmp_path / "z.nc").write_text("text")
    for name, message in ("y.nc", "no format_version"), ("z.nc", "not a NetCDF"), ("", "no stored"):
        with pytest.raises(ValueError, match=message):
            pj.load(tmp_path / name)


def test_no_change_reuses_stale_results(tmp_path):
    constant = np.zeros(6)

    class Mine(pj.IndexLearner):
        bonus: float = 1.0

        def index(self, tally, context):
            return tally.mean + self.bonus / tally.pulls + constant.copy()

    class Other(Mine):
        def index(self, tally, context):
            return tally.mean - self.bonus / tally.pulls + constant.copy()

    def keys(env=CAMERA, learner=Mine, **changes):
        study = pj.studies.Study(env, {}, learner, **{"horizon": 50, "runs": 2} | changes)
        return study._cells[0].key

    table = CAMERA._replace(means=CAMERA.means * (1 - 1e-12))
    assert keys() == keys(CAMERA._replace(name="renamed"), runs=9)
    found = [keys(), keys(table), keys(learner=Mine(2)), keys(learner=Other), keys(seed=1)]
    found += [keys(horizon=51), keys(checkpoints=3), keys(pj.envs.paper("camera", "independent"))]
    found += [keys(record={"a": "played"}), keys(record={"b": "played"})]
    constant[3] = 1e-3
    assert len({*found, keys()}) == 11


def test_python_callbacks_cannot_be_stored(tmp_path):
    class Mine(pj.IndexLearner):
        def index(self, tally, context):
            return jax.pure_callback(np.sqrt, tally.mean, tally.mean, vmap_method="expand_dims")

    with pytest.raises(ValueError, match="callback"):
        pj.sweep(CAMERA, {}, Mine(), horizon=5, runs=1, out=tmp_path)


@pytest.mark.parametrize("damage", [lambda x: x[:-100], lambda x: x[:9000] + b"?" + x[9001:]])
def test_a_damaged_piece_is_named_and_recomputed(damage, tmp_path, rounds):
    expected, piece = run(tmp_path), next((tmp_path / "pieces").iterdir())
    piece.write_bytes(damage(piece.read_bytes()))
    with pytest.warns(UserWarning) as caught:
        assert pj.load(tmp_path).completed.sum() == 256
    assert piece.name in str(caught[0].message)
    assert "128 runs are missing" in str(caught[1].message)
    rounds.clear()
    with pytest.warns(UserWarning, match=piece.name):
        xr.testing.assert_identical(run(tmp_path), expected)
    assert sum(rounds) == 128 * 400


def test_a_full_disk_loses_nothing_that_was_stored(tmp_path, monkeypatch):
    expected, left = run(None), [3]

    def fsync(_):
        left[0] -= 1
        if left[0] < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match="will carry on"):
        patch.setattr(os, "fsync", fsync)
        run(tmp_path)
    assert len(list(tmp_path.rglob("*.nc"))) == 3
    xr.testing.assert_identical(run(tmp_path), expected)


class Keyed(Greedy):
    """Its state holds a JAX key and a half-precision number."""

    def init(self, problem, noise):
        return super().init(problem, noise) | {"key": noise.key(), "half": jnp.bfloat16(3)}

    def select(self, state, t, noise):
        key, own = jax.random.split(state["key"])
        return pj.top_k(jax.random.normal(own, (6,)) * state["half"], 3, noise), state | {
            "key": key
        }


@pytest.mark.parametrize("learner", [UCB, Keyed()], ids=repr)
def test_a_long_run_carries_on_from_its_saved_state(learner, tmp_path, monkeypatch, rounds):
    settings = {"horizon": 3000, "runs": 3, "record": "reward"}
    expected, save = pj.sweep(CAMERA, {}, learner, **settings), storage.Folder.save_state
    monkeypatch.setattr(ledger, "SLICE_SECONDS", 0)

    def interrupted(self, key, progress, layout):
        save(self, key, progress, layout)
        if progress.played > 150:
            raise KeyboardInterrupt

    rounds.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(storage.Folder, "save_state", interrupted)
        pj.sweep(CAMERA, {}, learner, out=tmp_path, **settings)
    assert len(list((tmp_path / "states").iterdir())) == 1
    xr.testing.assert_identical(pj.sweep(CAMERA, {}, learner, out=tmp_path, **settings), expected)
    assert sum(rounds) == 9000
    assert not list((tmp_path / "states").iterdir())


@pytest.mark.parametrize("runs", [2, 200])
def test_shards_are_disjoint_and_load_names_the_missing(runs, tmp_path, rounds):
    expected = run(None, runs=runs)
    rounds.clear()
    for i in 0, 2:
        run(tmp_path / str(i), runs=runs, shard=(i, 3))
        shutil.copytree(tmp_path / str(i), tmp_path / "all", dirs_exist_ok=True)
    with pytest.warns(UserWarning, match="shards 1/3 are unfinished"):
        part = pj.load(tmp_path / "all")
    xr.testing.assert_equal(part.regret, expected.regret.where(part.completed))
    run(tmp_path / "all", runs=runs, shard=(1, 3))
    assert sum(rounds) == 3 * runs * 400
    xr.testing.assert_identical(pj.load(tmp_path / "all"), expected)


@pytest.mark.exhaustive
def test_two_processes_share_a_folder_and_one_is_killed(tmp_path):
    script = (
        "import sys, prism_jax as pj\n"
        "pj.sweep(pj.envs.paper('camera'), {'alpha': range(1, 13)}, pj.learners.UCB(),\n"
        "         horizon=200_000, runs=128, record='played', out=sys.argv[1])"
    )
    doomed, other = (subprocess.Popen([sys.executable, "-c", script, tmp_path]) for _ in range(2))
    while not list(tmp_path.glob("pieces/*.nc")) and doomed.poll() is None:
        time.sleep(0.01)
    doomed.kill()
    assert (doomed.wait() != 0, other.wait()) == (True, 0)
    stored, files = pj.load(tmp_path), set(tmp_path.rglob("*.nc"))
    xr.testing.assert_identical(stored, run(None, range(1, 13), horizon=200_000))
    run(tmp_path, range(1, 13), horizon=200_000)
    assert set(tmp_path.rglob("*.nc")) == files  # Keys are the same in every process.
