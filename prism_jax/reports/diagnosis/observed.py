"""PRISM tested on the sets that a log really offered."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from prism_jax.core import Environment, subsets
from prism_jax.data import ChoiceLog
from prism_jax.studies.statistics import clopper_pearson
from prism_jax.theory.models import in_braces

LEVEL = 0.95
_FEWEST_ROUNDS = 10  # With fewer, the leader is mere luck.


@dataclass(frozen=True, eq=False, repr=False)
class Observed:
    """The logged `sets` of k items. ``q[:, set, slot]`` and ``values[:, set]`` hold a lower bound,
    an estimate and an upper bound; all the bounds hold together with probability `LEVEL`.
    """

    env: Environment
    sets: Any
    rounds: Any
    wins: Any
    q: Any
    values: Any
    uses_model: bool

    @property
    def leader(self) -> int:
        """The row of the set whose value is surely highest."""
        return int(self.values[0].argmax())

    @cached_property
    def contenders(self) -> Any:
        """The rows of the sets that may be the best."""
        return np.flatnonzero(self.values[2] >= self.values[0].max(initial=0) * (1 - 1e-12))

    @property
    def is_thin(self) -> bool:
        return self.verdict == "cannot tell" and self.rounds.max(initial=0) < _FEWEST_ROUNDS

    @property
    def is_complete(self) -> bool:
        return len(self.sets) == math.comb(self.env.n, self.env.k)

    @cached_property
    def verdict(self) -> str:
        """ "fails" or "holds" if that is so whichever contender is best, or else "cannot tell".

        It can fail among the logged sets, but holds only if every set was logged.
        """
        low, _, high = self.q
        if len(self.sets) and (low > self._least_elsewhere(high))[self.contenders].any(1).all():
            return "fails"
        if self.is_complete and (high <= self._least_elsewhere(low))[self.contenders].all():
            return "holds"
        return "cannot tell"

    @property
    def refutes_model(self) -> bool:
        """Whether any mean or value of `env` lies outside its interval."""
        q = self.env.q(self.sets)
        pairs = (q, self.q), (q.sum(1), self.values)
        return any((abs(x - x.clip(low, high)) > 1e-9).any() for x, (low, _, high) in pairs)

    def _least_elsewhere(self, q: Any) -> Any:
        """For each entry, its item's least `q` in any other set."""
        items, values = self.sets.ravel(), q.ravel()
        order = np.lexsort((values, items))
        first = items[order].searchsorted(items)
        place = first + (order[first] == np.arange(len(items)))
        is_same = np.append(items[order], -1)[place] == items
        return np.where(is_same, np.append(values[order], 0)[place], np.inf).reshape(q.shape)

    def table(self) -> pd.DataFrame:
        """A row for each item of each set, with its counts, its mean and that mean's interval."""
        labels, k = np.array(self.env.labels, object), self.env.k
        low, mean, high = self.q.reshape(3, -1)
        return pd.DataFrame(
            {
                "set": np.arange(len(self.sets)).repeat(k),
                "item": labels[self.sets.ravel()],
                "rounds": self.rounds.repeat(k).astype(int),
                "chosen": self.wins.ravel(),
                "mean": mean,
                "low": low,
                "high": high,
            }
        )

    def __repr__(self) -> str:
        return "\n  ".join(self._lines())

    def _lines(self) -> Iterator[str]:
        env, among = self.env, " among them" * (self.verdict == "fails" and not self.is_complete)
        verdict = "cannot tell whether PRISM holds"
        among += ", given the model's values" * self.uses_model
        yield (
            f"In the logged sets of {env.k} ({len(self.sets):,} of "
            f"{subsets.in_words(math.comb(env.n, env.k))}; {self.rounds.sum():,.0f} rounds): "
            + (verdict if self.verdict == "cannot tell" else f"PRISM {self.verdict}{among}")
        )
        if self.is_thin:
            yield f"No set of {env.k} was offered {_FEWEST_ROUNDS} times or more."
            return
        rivals, value = len(self.contenders) - 1, self.values[:, self.leader]
        yield f"leader     {self._set(self.leader)}" + (
            f"; {rivals:,} other{'s' * (rivals > 1)} may be better" * (rivals > 0)
        )
        yield "value      " + (
            f"{value[1]:.4f} in the model" if self.uses_model else _interval(value)
        )
        yield from self._worst_drop()
        if self.uses_model:
            yield "Only splits are observed: the model and the outside share give sets' values, and"
            yield "so the leader. The intervals take those values as exact."
        yield f"Intervals hold together at {LEVEL:.0%} if who came did not affect the set offered."

    def _worst_drop(self) -> Iterator[str]:
        """The item of the leader that most surely earns less in another set."""
        drops = np.full(self.env.n, -np.inf)
        drops[self.sets[self.leader]] = self.q[0, self.leader]
        drops = drops[self.sets] - self.q[2]
        drops[self.leader] = -np.inf
        if np.isfinite(drops.max()):
            row, slot = np.unravel_index(drops.argmax(), drops.shape)
            item = self.sets[row, slot]
            own = self.leader, self.sets[self.leader].searchsorted(item)
            drop = self.q[:, *own] - self.q[::-1, row, slot]
            yield f"worst drop {_interval(drop)}: {self.env.labels[item]} was chosen"
            for place in own, (row, slot):
                count = f"{self.wins[place]:,.12g} of {self.rounds[place[0]]:,.0f} times"
                yield f"             {count} in {self._set(place[0])}"

    def _set(self, row: Any) -> str:
        return in_braces(self.env, self.sets[row])


def _interval(bounds: Any) -> str:
    return "{1:.4f} ({0:.4f} to {2:.4f})".format(*bounds)


def observed(log: ChoiceLog, env: Environment) -> Observed:
    """Clopper and Pearson's intervals, with Bonferroni's correction, for the logged sets of k.

    One user's rounds may all agree, so a set counts as ``sum(m)^2 / sum(m^2)`` draws, where m is
    each user's rounds with it. `env` gives the sets' values if no round ends with no choice.
    """
    k, rows = env.k, np.flatnonzero((log.sizes == env.k) & (log.rounds > 0))
    entries = log.offered.indptr[rows, None] + np.arange(k)
    sets, rounds, wins = log.entry_item[entries], log.rounds[rows], log.wins[entries]
    draws = rounds**2 / (log.copies @ log.unit_rounds.power(2))[rows]
    tail = (1 - LEVEL) / (2 * (k + 1) * max(len(rows), 1))
    q = _bounds(wins / rounds[:, None], draws[:, None], tail)
    uses_model = log.rewards == "one_winner" and not log.has_no_choice
    if uses_model:
        values = np.tile(env.q(sets).sum(1), (3, 1))
        q = q * values[..., None]
    elif log.rewards == "one_winner":
        values = _bounds(wins.sum(1) / rounds, draws, tail)
    else:
        values = q.sum(-1)
    return Observed(env, sets, rounds, wins, q, values, uses_model)


def _bounds(share: Any, draws: Any, tail: float) -> Any:
    # Most sets of a large log have the same few counts, and the inverse is slow.
    where, counts = pd.factorize((share * draws + 1j * (1 - share) * draws).ravel())
    low, high = clopper_pearson(counts.real, counts.imag, tail)
    return np.stack([low[where].reshape(share.shape), share, high[where].reshape(share.shape)])
