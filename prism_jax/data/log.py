"""A log of choices from varying sets, with repeats counted instead of stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from prism_jax.core import checks


@dataclass(frozen=True, eq=False)
class ChoiceLog:
    """The distinct sets are the rows of ``offered[set, item]``; an entry is one item of one set.

    A unit is what resampling keeps whole: a user or, where users are unknown, one kind of choice.
    There are ``copies[unit]`` of it, and each met a set in ``unit_rounds[unit, set]`` rounds and
    chose ``unit_wins[unit, entry]`` times. A tie is half a win for each side.
    """

    labels: tuple[str, ...]
    offered: csr_array
    unit_rounds: csr_array
    unit_wins: csr_array
    copies: NDArray[np.int64]
    rewards: str
    has_users: bool
    has_no_choice: bool
    columns: str = ""  # In words, which column was read as what.

    @cached_property
    def rounds(self) -> NDArray[np.float64]:
        """How often each set was offered."""
        return self.copies @ self.unit_rounds

    @cached_property
    def wins(self) -> NDArray[np.float64]:
        """How often each entry was chosen."""
        return self.copies @ self.unit_wins

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offered.indptr)

    @property
    def entry_set(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def entry_item(self) -> NDArray[np.int64]:
        return self.offered.indices

    def items(self) -> pd.DataFrame:
        """How often each item was `offered` and `chosen`."""
        chosen = np.bincount(self.entry_item, self.wins, len(self.labels))
        columns = {"offered": (self.rounds @ self.offered).astype(int), "chosen": chosen}
        return pd.DataFrame(columns, pd.Index(self.labels, name="item"))

    def split(self, share: float, rng: np.random.Generator) -> tuple["ChoiceLog", "ChoiceLog"]:
        """The rest, and about `share` of the users or choices. Both keep every set and item."""
        taken = rng.binomial(self.copies, share)
        return replace(self, copies=self.copies - taken), replace(self, copies=taken)

    def __repr__(self) -> str:
        rounds = self.rounds.sum()
        counts = {"round": rounds, "item": len(self.labels), "distinct set": len(self.sizes)}
        counts |= {"user": self.copies.sum()} if self.has_users else {}
        parts = [f"{count:,.0f} {noun}{'s' * int(count != 1)}" for noun, count in counts.items()]
        if self.rewards == "independent":
            parts.append("independent rewards")
        else:
            parts.append(f"no choice in {rounds - self.wins.sum():,.0f}")
        return f"<ChoiceLog: {', '.join(parts)}>"


def from_rounds(
    labels: Sequence[str],
    shown: tuple[NDArray[Any], NDArray[Any], NDArray[Any]],
    counts: NDArray[np.int64],
    users: NDArray[Any] | None = None,
) -> ChoiceLog:
    """`shown` lists (round, item, reward); ``users[round]`` played it ``counts[round]`` times.

    Rounds with a count of 0 are left out, and so are items that no other round offers.
    """
    if not counts.sum(dtype=float) < 2**53 or not counts.any():
        raise ValueError(f"a log must have from 1 to 2^53 choices, not {counts.sum(dtype=float):g}")
    rounds, items, rewards = (column[counts[shown[0]] > 0] for column in shown)
    order = np.argsort(rounds.astype(np.int64) * len(labels) + items, kind="stable")
    rounds, rewards = rounds[order], rewards[order].astype(float)
    items, present = pd.factorize(items[order], sort=True)
    checks.integer("the number of items", len(present), 1, checks.MAX_ARMS)
    starts = np.flatnonzero(np.diff(rounds, prepend=-1, append=-1))
    kept, sizes = rounds[starts[:-1]], np.diff(starts)

    set_of, examples = _distinct(items, starts, sizes)
    offered = csr_array((np.ones(len(items)), items, starts))[examples]
    entries = np.arange(len(items)) + np.repeat(offered.indptr[set_of] - starts[:-1], sizes)
    if users is None:
        unit, examples = _distinct((2 * rewards).astype(np.int8), starts, set_of)
        copies, weight = np.bincount(unit, counts[kept]).astype(np.int64), np.zeros(len(unit))
        weight[examples] = 1
    else:
        unit, weight = pd.factorize(users[kept])[0], counts[kept].astype(float)
        copies = np.ones(unit.max() + 1, np.int64)
    wins = csr_array((np.repeat(weight, sizes) * rewards, (np.repeat(unit, sizes), entries)))
    wins.eliminate_zeros()
    met = csr_array((weight, (unit, set_of)))
    totals = np.add.reduceat(rewards, starts[:-1])
    return ChoiceLog(
        labels=tuple(labels[item] for item in present),
        offered=offered,
        unit_rounds=met,
        unit_wins=wins,
        copies=copies,
        rewards="independent" if totals.max() > 1 else "one_winner",
        has_users=users is not None,
        has_no_choice=bool(totals.min() == 0),
    )


def _distinct(values: NDArray[Any], starts: NDArray[np.int64], kinds: Any) -> tuple[Any, Any]:
    """A number for each distinct run ``values[starts[i] : starts[i + 1]]``, and one i with it.

    Runs differ if their `kinds` do, and those of one kind are equally long. The numbers follow the
    content, so that the order of a file's rows changes nothing.
    """
    sizes, base = np.diff(starts), int(values.max()) + 1
    numbers, count = np.empty(len(sizes), np.int64), 0
    for size, runs in pd.Series(sizes).groupby(sizes).indices.items():
        code, firsts = kinds[runs].astype(np.int64), starts[runs]
        for slot in range(size):  # Values are digits; renumber before the code would overflow.
            if code.max() >= 2**62 // base:
                code = np.unique(code, return_inverse=True)[1]
            code = code * base + values[firsts + slot]
        codes, found = np.unique(code, return_inverse=True)
        numbers[runs], count = count + found, count + len(codes)
    examples = np.empty(count, np.int64)
    examples[numbers] = np.arange(len(numbers))
    return numbers, examples
