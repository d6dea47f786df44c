"""What a sweep costs over `simulate`: batching, storing, reopening, and memory."""

import subprocess
import sys
import tempfile

import numpy as np
from baselines import weights
from timing import rates, seconds

import prism_jax as pj

UCB = pj.learners.UCB()
SHAPES = {"n": [8, 10, 12, 16, 20], "k": [2, 4]}
PEAK = """
import resource, sys, numpy as np, prism_jax as pj
table = pj.envs.random_prism(20, 6)
scaled = lambda x: table._replace(means=table.means * x, gaps=table.gaps * x)
grid = {"x": np.linspace(0.5, 1, int(sys.argv[1]))}
data = pj.sweep(scaled, grid, pj.learners.UCB(), horizon=100, runs=64)
print(f"{(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - data.nbytes) / 1e9:.2f}")
"""


def mnl(n: int, k: int, outside: float = 1.0) -> pj.core.Environment:
    return pj.envs.mnl(weights(n), k, outside)


def compare(grid: dict, horizon: int, runs: int) -> None:
    """A sweep of 200 cells, beside one `simulate` for each shape with 20 cells' runs."""
    settings, rounds = {"horizon": horizon, "progress": False}, 200 * runs * horizon

    def simulated() -> int:
        for n in SHAPES["n"]:
            for k in SHAPES["k"]:
                pj.simulate(mnl(n, k), UCB, runs=20 * runs, **settings)
        return rounds

    def swept(out: str | None = None) -> int:
        pj.sweep(mnl, SHAPES | grid, UCB, runs=runs, out=out, **settings)
        return rounds

    def stored() -> int:
        with tempfile.TemporaryDirectory() as out:
            return swept(out)

    plain, sweep, store = rates(simulated, swept, stored)
    print(
        f"| {' x '.join(grid)} | {runs} | {horizon:,} | {plain / 1e6:.0f} | {sweep / 1e6:.0f} "
        f"| {sweep / plain:.0%} | {sweep / store - 1:+.1%} |"
    )


def reopen(runs: int) -> None:
    with tempfile.TemporaryDirectory() as out:

        def sweep() -> None:
            grid = {"outside": np.linspace(1, 2, 40), "alpha": np.linspace(1, 3, 25)}
            pj.sweep(mnl, {"n": [10], "k": [2]} | grid, UCB, horizon=1000, runs=runs, out=out)

        sweep()
        loading = seconds(lambda: pj.load(out))
        print(
            f"1,000 cells of {runs} runs: load {loading:.1f} s, sweep again {seconds(sweep):.1f} s"
        )


if __name__ == "__main__":
    for cells in 200, 800:  # First, since a child inherits its parent's peak.
        peak = subprocess.check_output([sys.executable, "-c", PEAK, str(cells)], text=True)
        print(f"{cells} cells, each a 2 MB table: {peak.strip()} GB at the peak beside the result")
    print("| Swept | Runs | T | simulate, M/s | sweep, M/s | Share | Storing adds |")
    print("|---|---|---|---|---|---|---|")
    compare({"outside": np.linspace(1, 2, 20)}, 100_000, 256)
    compare({"outside": np.linspace(1, 2, 4), "alpha": np.linspace(1, 3, 5)}, 100_000, 16)
    for runs in 100, 1000:
        reopen(runs)
