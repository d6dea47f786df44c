"""Compare Algorithm 1's regret with algorithm1.json, from an independent float64 simulator,
and leaping's with stepping's.

    python experiments/check_reference.py [largest horizon, by default 1e12]

It steps up to 10^7 and leaps from 10^6. It exits with 1 if a mean or a standard deviation is more
than four standard errors away.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import kurtosis

import prism_jax as pj

REFERENCE = json.loads(Path(__file__).with_name("algorithm1.json").read_text(encoding="utf-8"))
REFERENCE["random_utility"] = REFERENCE.pop("rum")
TOLERANCE = 4  # Standard errors of the difference.


class Comparison(NamedTuple):
    """Our mean and standard deviation, and their distances from the reference's."""

    mean: float
    sd: float
    mean_z: float
    sd_z: float

    @property
    def agrees(self) -> bool:
        return abs(self.mean_z) < TOLERANCE and abs(self.sd_z) < TOLERANCE


def rows(largest_horizon: float) -> Iterator[tuple[str, dict[str, Any]]]:
    for name in pj.envs.PAPER_NAMES:
        for row in REFERENCE[name]["regret"]:
            if row["horizon"] <= largest_horizon:
                yield name, row


def distance(regret: np.ndarray, row: dict[str, Any]) -> Comparison:
    mean, sd = regret.mean(), regret.std(ddof=1)
    error = sd * np.sqrt(1 / len(regret) + 1 / row["runs"])
    sd_error = error * np.sqrt(kurtosis(regret) + 2) / 2  # The delta method.
    return Comparison(mean, sd, (mean - row["mean"]) / error, (sd - row["sd"]) / sd_error)


def compare(name: str, row: dict[str, Any], runs: int, method: str = "auto") -> Comparison:
    return distance(simulated(name, row["horizon"], runs, method), row)


def simulated(name: str, horizon: int, runs: int, method: str) -> np.ndarray:
    """Each run's regret. Random PRISM plays one run on each of `runs` instances."""
    if name == "random_prism":
        env, runs = pj.envs.random_prism(10, 5, instances=runs), 1
    else:
        env = pj.envs.paper(name)
    data = pj.simulate(
        env, pj.learners.UCB(), horizon=horizon, runs=runs, checkpoints=1, method=method
    )
    return data.final_regret.values.ravel()


def contests(name: str, row: dict[str, Any]) -> Iterator[tuple[str, np.ndarray, dict[str, Any]]]:
    """What is compared at one row's horizon: our regrets, and the figures to hold them to."""
    horizon, rivals = row["horizon"], {"reference": row}
    if horizon <= 10**7:
        regret = simulated(name, horizon, max(row["runs"], 256), "step")
        yield "step, reference", regret, row
        rivals["step"] = {"runs": len(regret), "mean": regret.mean(), "sd": regret.std(ddof=1)}
    if horizon >= 10**6:
        regret = simulated(name, horizon, 256 if horizon <= 10**7 else 128, "leap")
        yield from ((f"leap, {rival}", regret, figures) for rival, figures in rivals.items())


def report(largest_horizon: float) -> bool:
    """Print every row up to a horizon, and return whether all of them agree."""
    print("| Environment | T | Ours, other | Runs | Mean (other) | z | SD (other) | z |")
    print("|---|---|---|---|---|---|---|---|")
    agreed = True
    for name, row in rows(largest_horizon):
        for pair, regret, other in contests(name, row):
            ours = distance(regret, other)
            agreed &= ours.agrees
            print(
                f"| {name} | {row['horizon']:,} | {pair} | {len(regret):,} "
                f"| {ours.mean:.5g} ({other['mean']:.5g}) | {ours.mean_z:+.1f} "
                f"| {ours.sd:.4g} ({other['sd']:.4g}) | {ours.sd_z:+.1f} |",
                flush=True,
            )
    print("All agree." if agreed else f"Some differ by more than {TOLERANCE} standard errors.")
    return agreed


if __name__ == "__main__":
    sys.exit(not report(float(sys.argv[1]) if sys.argv[1:] else 1e12))
