"""Compare SwapSearch with Algorithm 1 on six PrefLib elections, where PRISM fails.

    python experiments/check_swap_search.py FOLDER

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


def compare(env: Environment) -> tuple[list[str], bool]:
    """A row of the table, and whether the targets hold at the top of each 95% interval."""
    learners = [pj.learners.UCB(), pj.learners.SwapSearch()]
    (short_ucb, short), (ucb, long) = (
        pj.simulate(env, learners, horizon=t, runs=RUNS, checkpoints=1).final_regret.values
        for t in HORIZONS
    )
    highest = confidence_interval(long, 0.95)[1]
    met = highest < SUBLINEAR * short.mean() and (ucb.mean() <= LARGE or highest <= ucb.mean() / 10)
    cells = [f"{np.mean(regret):,.0f}" for regret in (short_ucb, ucb, short, long)]
    cells[-1] += f" ± {highest - long.mean():,.0f}"
    ratio = f"{long.mean() / ucb.mean():.2g}" + " *" * int(ucb.mean() > LARGE)
    return [*cells, f"{long.max():,.0f}", ratio, f"{long.mean() / short.mean():.2f}"], met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the folder of PrefLib files")
    folder = parser.parse_args().folder
    if missing := [file for file in FILES.values() if not (folder / file).is_file()]:
        parser.error(f"{folder} lacks {', '.join(missing)}")

    print(
        "| Election | k | Algorithm 1, 10^6 | 10^7 | SwapSearch, 10^6 | 10^7 | Worst run "
        "| Ratio | Growth | Targets |\n" + "|---" * 10 + "|"
    )
    all_met = True
    for name, file in FILES.items():
        for k in 2, 3:
            cells, met = compare(pj.envs.ballots(folder / file, k))
            all_met &= met
            verdict = "met" if met else "MISSED"
            print(f"| {name} | {k} | {' | '.join(cells)} | {verdict} |", flush=True)
    print(f"\n* Algorithm 1's regret is above {LARGE:,}, so the ratio must be 0.1 or less.")
    sys.exit(not all_met)
