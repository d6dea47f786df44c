"""Pairwise votes, as a log of two-item sets."""

import numpy as np
from numpy.typing import NDArray

from prism_jax.data.columns import plain
from prism_jax.data.log import ChoiceLog, from_rounds
from prism_jax.data.table import Table, key

OUTCOMES = "first_wins", "second_wins", "ties", "both_bad"
# Codes after 0 and 1, a win for either side. The last two are the user's words for those options.
_TIE, _BOTH_BAD, _NONE, _SKIP = range(2, 6)
_SIDES = "first left a modela", "second right b modelb"
_DRAWS = dict.fromkeys(["tie", "ties", "tied", "draw", "equal", "both", "bothgood"], _TIE)
_DRAWS |= dict.fromkeys(["bothbad", "tiebothbad", "neither"], _BOTH_BAD)


def rows(table: Table, none: str | None, skip: str | None) -> ChoiceLog:
    """A row for each vote. The winner is an item's name, a side, a tie or "both bad"."""
    codes, words = table.distinct("winner", may_be_empty="" in (none, skip))
    (labels, pairs), codes = table.items("first", "second"), codes[:, 0]
    sides = {word: side for side in (0, 1) for word in _SIDES[side].split()}
    sides |= {plain(name): side for side, name in enumerate(table.header.names("first", "second"))}
    own = {key(word): code for word, code in ((none, _NONE), (skip, _SKIP)) if word is not None}
    draw = np.array([_DRAWS.get(plain(word), own.get(key(word), -1)) for word in words])[codes]
    side = np.array([sides.get(plain(word), -1) for word in words])[codes]
    by_side = np.where(side >= 0, side, draw)
    spelt = str.casefold if table.is_file else str
    items = {spelt(label): item for item, label in enumerate(labels)}
    said = np.array([items.get(spelt(word), -1) for word in words])[codes]
    by_name = np.select(list(said == pairs.T), [0, 1], draw)
    if (by_side >= 0).all() and (by_name >= 0).all():
        table.refuse(
            by_side != by_name,
            lambda row: f"the winner {words[codes[row]]!r} is also an item's name; rename the item",
        )
    outcome = min(by_side, by_name, key=lambda reading: (reading < 0).sum())
    table.refuse(
        outcome < 0,
        lambda row: (
            f"the winner {words[codes[row]]!r:.60} must be 'tie', 'both bad', or else "
            "'left' or 'right' in every row, or the winner's name in every row; "
            "or pass it as skip= to leave such votes out"
        ),
    )
    return _log(table, np.arange(len(outcome)), outcome, table.counts(), none, skip)


def counts(table: Table, none: str | None, skip: str | None) -> ChoiceLog:
    """A row for each pair, with a count for each outcome."""
    for name, word in ("none", none), ("skip", skip):
        if word is not None and plain(word) not in _DRAWS:
            raise ValueError(f"{name} must be 'tie' or 'both bad' for vote counts, not {word!r}")
    votes = np.stack([table.counts(role, default=0) for role in OUTCOMES], 1)
    row, outcome = votes.nonzero()
    return _log(table, row, outcome, votes[row, outcome], none, skip)


def _log(
    table: Table,
    row: NDArray[np.int64],
    outcome: NDArray[np.int64],
    votes: NDArray[np.int64],
    none: str | None,
    skip: str | None,
) -> ChoiceLog:
    labels, pairs = table.items("first", "second")
    is_mirror = np.zeros(len(pairs), bool)
    is_mirror[row] = pairs[row, 0] == pairs[row, 1]
    table.refuse(is_mirror, lambda bad: f"{labels[pairs[bad, 0]]!r} is compared with itself")
    rewards = np.array([[1, 0], [0, 1], [0.5, 0.5], [0.5, 0.5], [0, 0], [0, 0]])
    if none is not None:
        rewards[_DRAWS.get(plain(none), _NONE)] = 0
        if not (outcome == _DRAWS.get(plain(none), _NONE)).any():
            raise ValueError(f"none must be an outcome such as 'both bad', but no vote is {none!r}")
    if skip is not None:
        votes = votes * (outcome != _DRAWS.get(plain(skip), _SKIP))
    shown = np.arange(len(row)).repeat(2), pairs[row].ravel(), rewards[outcome].ravel()
    users = table.users()
    return from_rounds(labels, shown, votes, None if users is None else users[row])
