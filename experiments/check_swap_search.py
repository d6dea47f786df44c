"""Compare SwapSearch with Algorithm 1 on six PrefLib elections, where PRISM fails.

    python experiments/check_swap_search.py FOLDER [--synthetic]

FOLDER holds the files named below, from preflib.org. The targets are a tenth of Algorithm 1's
regret at T = 10^7 wherever that is above 100,000, and sublinear growth everywhere. Exits with 1
if one is missed.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import prism_jax as pj
from prism_jax.core import Environment
from prism_jax.studies.statistics import confidence_interval

FILES = {
    "Dublin North": "00001-00000001.soi",
    "Dublin West": "00001-00000002.soi",
    "Debian": "00002-00000005.soi",
    "Burlington": "00005-00000002.toi",
    "French approval": "00026-00000001.cat",
    "APA": "00028-00000001.soi",
}
HORIZONS, RUNS = (10**6, 10**7), 64
LARGE = 100_000
SUBLINEAR = 10**0.5  # Ten times the rounds may multiply regret by this, as sqrt(T) would.
COLUMNS = "Algorithm 1, 10^6", "10^7", "SwapSearch, 10^6", "10^7", "Ratio", "Growth", "Ends on best"


def synthetic() -> dict[str, Environment]:
    """Camera, Preference Matrix and the flat gap tuned the plateau rule; the rest tuned nothing."""
    rng = np.random.default_rng(0)
    return {
        "Camera": pj.envs.paper("camera"),
        "Preference Matrix": pj.envs.paper("preference_matrix"),
        "Markov chain": pj.envs.markov_chain(
            rng.dirichlet(np.ones(12)), 0.8 * rng.dirichlet(np.full(12, 0.2), 12), 3
        ),
        "Mixed MNL": pj.envs.mixed_mnl(rng.lognormal(-1, 2, (3, 12)), [0.5, 0.3, 0.2], 3),
        "MNL, n = 100": pj.envs.mnl(rng.lognormal(-3, 1, 100), 5),
        "Context-dependent": pj.envs.context_dependent(
            rng.normal(-1, 1, 12), rng.normal(0, 0.5, (12, 12)), 3
        ),
        "Flat gap": pj.envs.flat_gap(8, 3, 0.1),
    }


def compare(env: Environment) -> tuple[list[str], bool]:
    """A row's `COLUMNS`, and whether the targets hold at the top of the 95% interval."""
    learners = [pj.learners.UCB(), pj.learners.SwapSearch()]
    results = [pj.simulate(env, learners, horizon=t, runs=RUNS, checkpoints=1) for t in HORIZONS]
    (short_ucb, short), (ucb, long) = (data.final_regret.values.mean(1) for data in results)
    ours = results[-1].sel(learner="SwapSearch")
    highest = confidence_interval(ours.final_regret.values, 0.95)[1]
    cells = [
        *(f"{regret:,.0f}" for regret in (short_ucb, ucb, short)),
        f"{long:,.0f} ± {highest - long:,.0f}",
        f"{long / ucb:.3f}",
        f"{long / short:.2f}",
        f"{ours.ends_on_best.values.mean():.0%}",
    ]
    return cells, highest < SUBLINEAR * short and (ucb <= LARGE or highest <= ucb / 10)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*names: str) -> None:
    row(*names)
    print("|---" * len(names) + "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the folder of PrefLib files")
    parser.add_argument("--synthetic", action="store_true", help="add models with no target")
    options = parser.parse_args()
    if missing := [file for file in FILES.values() if not (options.folder / file).is_file()]:
        parser.error(f"{options.folder} lacks {', '.join(missing)}")

    header("Election", "k", *COLUMNS, "Targets")
    all_met = True
    for name, file in FILES.items():
        for k in 2, 3:
            cells, met = compare(pj.envs.ballots(options.folder / file, k))
            all_met &= met
            row(name, k, *cells, "met" if met else "MISSED")
    if options.synthetic:
        print()
        header("Model", "k", *COLUMNS)
        for name, env in synthetic().items():
            row(name, env.k, *compare(env)[0])
    sys.exit(not all_met)
