"""Time leaping beside stepping: at long horizons, and where `simulate` changes method.

python experiments/benchmarks/leaping.py [long] [crossing]
"""

import sys
from functools import partial

from timing import seconds

import prism_jax as pj
from prism_jax.core import Environment
from prism_jax.engine import methods

LONG = [("camera", 10**9, 20), ("camera", 10**12, 3000), ("mnl", 10**9, 5)]  # With their targets.


def rate(env: Environment, horizon: int, runs: int, method: str) -> float:
    """Rounds a second over all runs, from the call to the Dataset, warm."""
    job = partial(pj.simulate, env, pj.learners.UCB(), runs=runs, method=method, progress=False)
    job(horizon=1000)
    return horizon * runs / seconds(partial(job, horizon=horizon))


def row(case: str, env: Environment, horizon: int, runs: int, target: str) -> None:
    """Every stepped round costs the same, so stepping is timed on fewer."""
    step, leap = rate(env, 10**7 // env.n, runs, "step"), rate(env, horizon, runs, "leap")
    print(
        f"| {case} | {horizon:.2g} | {runs} | {horizon * runs / leap:.1f} | {leap / 1e6:,.0f} "
        f"| {step / 1e6:,.0f} | {leap / step:,.1f} | {target} |",
        flush=True,
    )


def long() -> None:
    for name, horizon, target in LONG:
        row(name, pj.envs.paper(name), horizon, 256, f"{target:,}")


def crossing() -> None:
    """Where the automatic choice changes, neither method should be much the faster."""
    cases = {name: pj.envs.paper(name) for name in ("camera", "preference_matrix")}
    for sizes in (16, 4, 0.1), (16, 4, 0.001), (64, 8, 0.1), (256, 2, 0.1):
        cases[f"flat_gap{sizes}"] = pj.envs.flat_gap(*sizes)
    cases["lower_bound(32, 4, 0.1)"] = pj.envs.lower_bound(32, 4, 0.1)
    for case, env in cases.items():
        row(case, env, methods.leaping_pays_from(env), 128, "about 1")


if __name__ == "__main__":
    print("| Case | T | Runs | Seconds | Leaping, M/s | Stepping, M/s | x stepping | Target |")
    print("|---|---|---|---|---|---|---|---|")
    for part in sys.argv[1:] or ["long", "crossing"]:
        {"long": long, "crossing": crossing}[part]()
