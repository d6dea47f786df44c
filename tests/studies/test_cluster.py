import subprocess
import sys

import pytest
import xarray as xr
from distributed import Client, LocalCluster
from support import UCB

import prism_jax as pj
from prism_jax.studies.sweeping import ledger

pytestmark = pytest.mark.exhaustive


def test_a_cluster_that_loses_a_worker_gives_the_local_result(tmp_path, monkeypatch):
    class Mine(pj.IndexLearner):  # No worker can import it.
        alpha: float = 1.0
        power: int = pj.static(default=1)

        def index(self, tally, context):
            return tally.mean + self.alpha / tally.pulls**self.power

    def run(**where):
        env, learners = pj.envs.paper("camera"), [UCB, Mine()]
        return pj.sweep(env, {"alpha": [1, 2, 3]}, learners, horizon=30_000, runs=128, **where)

    expected, accept, lost = run(), ledger.Ledger.accept, []
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": tmp_path / "dask",
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):

        def kill_a_worker(*args):
            if not lost:
                lost.append(cluster.workers[0].worker_address)
                cluster.workers[0].process.process.kill()
            accept(*args)

        monkeypatch.setattr(ledger.Ledger, "accept", kill_a_worker)
        monkeypatch.setattr(ledger, "SLICE_SECONDS", 0.01)  # So that states travel too.
        data = run(client=client, out=tmp_path / "out")
        assert lost[0] not in client.nthreads()
    xr.testing.assert_identical(data, expected)
    xr.testing.assert_identical(pj.load(tmp_path / "out"), expected)


def test_runs_spread_over_8_devices():
    script = """
import jax, xarray as xr, prism_jax as pj
from prism_jax.engine import stepping
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 8)
used, start = set(), stepping._start
def watched(tile):
    state = start(tile)
    used.update(state.shown.devices())
    return state
stepping._start = watched
env, ucb, size = pj.envs.mnl([3, 2, 1], 1), pj.learners.UCB(), {"horizon": 2000, "runs": 1003}
with jax.default_device(jax.devices()[5]):
    one = pj.simulate(env, ucb, **size)
assert used == {jax.devices()[5]}
xr.testing.assert_identical(pj.simulate(env, ucb, **size), one)
assert len(used) == 8
xr.testing.assert_equal(pj.sweep(env, {}, ucb, **size)[list(one)], one)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
