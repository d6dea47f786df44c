"""Time the theory checks on the paper's MNL as a table, and what the proof's recorders cost.

Target: `check` in under 2 s. The whole paper is timed by ``time prism-jax paper [--quick]``.
"""

from functools import partial

from timing import ours, rates, seconds

import prism_jax as pj
from prism_jax.envs.table import tabulate

HORIZON, RUNS = 10_000, 1_024


def main() -> None:
    env, learner = pj.envs.paper("mnl"), pj.learners.UCB()
    table, batch = tabulate(env), pj.envs.random_prism(10, 5, instances=10_000)
    print("| Call | On | Seconds |\n|---|---|---|")
    for ask in pj.theory.check, pj.theory.consistency, pj.theory.reversals, pj.theory.cycles:
        print(f"| `{ask.__name__}` | 184,756 sets | {seconds(partial(ask, table)):.3f} |")
    print(f"| `check` | 10,000 instances | {seconds(partial(pj.theory.check, batch)):.3f} |")

    effort = {"horizon": HORIZON, "runs": RUNS, "progress": False}

    def diagnostics() -> int:
        pj.simulate(env, learner, record=pj.theory.diagnostics(env), **effort)
        return HORIZON * RUNS

    def lemmas() -> int:
        return HORIZON * len(pj.theory.lemmas(env, **effort).slack)

    jobs = {"Nothing": ours(env, HORIZON, RUNS), "`diagnostics`": diagnostics, "`lemmas`": lemmas}
    print("\n| Recorded | M/s |\n|---|---|")
    for name, rate in zip(jobs, rates(*jobs.values())):
        print(f"| {name} | {rate / 1e6:.3g} |")


if __name__ == "__main__":
    main()
