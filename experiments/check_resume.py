"""Kill a stored sweep at 20 random moments, and check that each resumes to the same bits."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import prism_jax as pj
from prism_jax.studies.sweeping import ledger


def sweep(out: str | None):
    """Small cells that share tiles, and long ones that save their states."""
    env, grid = pj.envs.paper("camera"), {"alpha": np.linspace(1, 3, 6)}
    return pj.sweep(env, grid, pj.learners.UCB(), horizon=[10**4, 10**6], runs=100, out=out)


def killed(out: str, delay: float) -> bool:
    """Start the sweep in another process, and kill it so long after its first piece."""
    process = subprocess.Popen([sys.executable, __file__, out])
    while not any(Path(out).glob("pieces/*")) and process.poll() is None:
        time.sleep(0.005)
    time.sleep(delay)
    process.kill()
    return process.wait() != 0


if __name__ == "__main__" and len(sys.argv) > 1:
    ledger.SLICE_SECONDS = 0.02  # So that kills land among saved states.
    sweep(sys.argv[1])
elif __name__ == "__main__":
    expected, began = sweep(None), time.perf_counter()
    sweep(None)
    span, same = time.perf_counter() - began, 0
    for delay in np.random.default_rng(0).uniform(0, span, 20):
        with tempfile.TemporaryDirectory() as out:
            was_killed = killed(out, delay)
            pieces, states = (len(list(Path(out, x).glob("*.nc"))) for x in ("pieces", "states"))
            identical = sweep(out).identical(expected)
        same += was_killed and identical
        print(f"{delay:.2f} s: {was_killed=}, {pieces} pieces, {states} states, {identical=}")
    print(f"{same} of 20 were killed and resumed identically")
    sys.exit(same < 20)
