"""Whether PRISM (the paper's Assumption 1) holds, and by how much it fails."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from prism_jax.core import Environment, subsets
from prism_jax.envs import ranked
from prism_jax.envs.flat_gap import FlatGap
from prism_jax.envs.table import Table
from prism_jax.theory import models
from prism_jax.theory.best_sets import BestSets, best_rows
from prism_jax.theory.models import Arms


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """PRISM asks that no arm of the best set earn less in any other set.

    `violation` is the most that one does, 0 if PRISM `holds`: `worst_arm` earns that much less in
    `worst_set` (both None if it holds). Among tied best sets, `best_set` has the least violation.

    For a batch each field is an array over instances, with -1 for None, and ``check[i]`` is
    instance i's own.
    """

    env: Environment
    best_set: Any
    violation: Any
    worst_set: Any
    worst_arm: Any

    @property
    def holds(self) -> Any:
        return self.violation == 0

    @property
    def value(self) -> Any:
        """A best set's expected total reward."""
        return _plain(self.env.value)

    @property
    def gap(self) -> Any:
        """Its lead over the next distinct value; inf if every set ties."""
        return _plain(self.env.gap)

    @cached_property
    def best_sets(self) -> Any:
        """All the best sets, as `BestSets`; for a batch, a list of those."""
        if self.env.instances is None:
            return BestSets(self.env)
        return [one.best_sets for one in self]

    def __getitem__(self, index: int) -> "Check":
        if self.env.instances is None:
            raise TypeError("only the check of a batch has instances to index")
        return check(models.instance(self.env, index))

    def __iter__(self) -> Iterator["Check"]:
        if self.env.instances is None:
            raise TypeError("only the check of a batch has instances to iterate over")
        return (self[index] for index in range(self.env.instances))

    def __bool__(self) -> bool:
        return bool(np.all(self.holds))

    def __repr__(self) -> str:
        env = self.env
        heading = f"{env.name} (n = {env.n:,}, k = {env.k:,})"
        if env.instances is None:
            return "\n  ".join(
                [f"PRISM {'holds' if self else 'fails'} on {heading}", *self._facts()]
            )
        gaps = ", ".join(f"{gap:.3g}" for gap in np.quantile(self.gap, [0, 0.5, 1], method="lower"))
        lines = [
            f"PRISM holds on {self.holds.sum():,} of {env.instances:,} instances of {heading}",
            f"gaps       {gaps} (least, median, largest)",
        ]
        if not self:
            worst = self.violation.argmax()
            lines += [f"instance {worst} is the worst:", *self[worst]._facts()]
        return "\n  ".join(lines)

    def _facts(self) -> Iterator[str]:
        env, count = self.env, self.best_sets.count
        ties = f", one of {subsets.in_words(count)} that tie" * (count > 1)
        yield f"best set   {models.in_braces(env, self.best_set)}{ties}"
        yield f"value      {self.value:.6g}"
        yield f"gap        {self.gap:.6g}"
        if not self:
            here = env.q(self.best_set)[self.best_set.index(self.worst_arm)]
            arm, worst = env.labels[self.worst_arm], models.in_braces(env, self.worst_set)
            there = env.q(self.worst_set)[self.worst_set.index(self.worst_arm)]
            drop = f"arm {arm} earns {here:.6g} there but {there:.6g} in {worst}"
            yield f"violation  {self.violation:.6g}: {drop}"


def check(env: Environment) -> Check:
    """Find the best sets of `env`, or of each instance of a batch, and test PRISM on them.

    Closed forms are decided at any size, and tables by reading every mean in float64. A violation
    under 1e-13 of the best value is rounding, and counts as none; so does one under 2.4e-7 of it
    in a table whose means are all float32 numbers.
    """
    if (instances := models.checked(env).instances) is None:
        return Check(env, *_verdict(env))
    verdicts = (_verdict(models.instance(env, index)) for index in range(instances))
    rows = [
        (best, violation, worst or (-1,) * env.k, -1 if arm is None else arm)
        for best, violation, worst, arm in verdicts
    ]
    return Check(env, *map(np.array, zip(*rows)))


def _verdict(env: Environment) -> tuple[Arms, float, Arms | None, int | None]:
    model, k = models.form(env), env.k
    if isinstance(model, Table):
        return _table_verdict(model)
    if isinstance(model, FlatGap):
        if model.violation > 0 and 1 < k < env.n:  # Some set mixes best arms and others.
            return tuple(range(k)), float(model.violation), (*range(k - 1), k), 0
        return tuple(range(k)), 0.0, None, None
    # Weaker rivals never hurt an arm in these models (Lemma 2).
    strength: Any = models.strengths(model)
    return models.as_arms(ranked.strongest(strength, k)), 0.0, None, None


def _table_verdict(table: Table) -> tuple[Arms, float, Arms | None, int | None]:
    """Each arm's lowest mean anywhere decides every best set at once."""
    lowest = np.full(table.n, np.inf)
    for sets, means in models.rows(table):
        np.minimum.at(lowest, sets.ravel(), means.ravel())

    violation, best, arm = np.inf, (), 0
    for ranks, sets in best_rows(table):
        drops = table.means[ranks] - lowest[sets]
        row = drops.max(1).argmin()
        if drops[row].max() < violation:
            violation, best, arm = drops[row].max(), sets[row], sets[row, drops[row].argmax()]
    if violation == 0 or violation <= models.tolerance(table):
        return models.as_arms(best), 0.0, None, None
    places = (sets[((sets == arm) & (q == lowest[arm])).any(1)] for sets, q in models.rows(table))
    worst = next(found[0] for found in places if len(found))
    return models.as_arms(best), float(violation), models.as_arms(worst), int(arm)


def _plain(values: Any) -> Any:
    return np.array(values) if np.ndim(values) else float(values)
