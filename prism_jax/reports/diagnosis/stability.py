"""How a verdict changes when the people behind it are drawn again (Efron's bootstrap)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from prism_jax.core import Environment, subsets
from prism_jax.data import Ballots
from prism_jax.envs.table import Table, from_means
from prism_jax.theory import Check, check


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """An entry for each resample; `stays_best` is about the best set of the real data."""

    stays_best: Any
    gap: Any
    violation: Any
    can_fail: bool  # An MNL cannot, so its share of resamples would mean nothing.

    def __repr__(self) -> str:
        def spread(values: Any) -> str:
            low, high = np.quantile(values, [0.025, 0.975], method="nearest")
            return f"{low:.3g} to {high:.3g}"

        lines = [
            f"Over {len(self.gap):,} resamples (ranges are the central 95%)",
            f"best set   the same in {self.stays_best.mean():.0%}",
            f"gap        {spread(self.gap)}",
        ]
        if self.can_fail:
            holds = (self.violation == 0).mean()
            lines.append(f"violation  {spread(self.violation)}; PRISM holds in {holds:.0%}")
        return "\n  ".join(lines)


def stability(verdict: Check, resamples: Iterable[Environment], count: int) -> Stability:
    rows = [
        (env.q(verdict.best_set).sum() >= env.value * (1 - 1e-12), env.gap, check(env).violation)
        for env in tqdm(resamples, "resampling", count, leave=False, disable=None, delay=2)
    ]
    stays_best, gap, violation = map(np.array, zip(*rows))
    return Stability(stays_best, gap, violation, can_fail=isinstance(verdict.env, Table))


def resampled_ballots(
    ballots: Ballots, k: int, count: int, rng: np.random.Generator
) -> Iterator[Environment]:
    n, voters = len(ballots.labels), ballots.counts.sum()
    sets = subsets.every(n, k)
    step = max(1, 2**23 // max(sets.size, len(ballots.counts)))
    for first in range(0, count, step):
        counts = rng.multinomial(voters, ballots.counts / voters, min(step, count - first))
        for picks in ballots.picks(sets, counts):
            yield from_means(picks / voters, n, name="ballots", bound=1.0, labels=ballots.labels)
