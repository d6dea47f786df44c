"""Choice logs: long, with a row for each item shown, or wide, with a row for each round."""

import numpy as np
import pandas as pd

from prism_jax.data.log import ChoiceLog, from_rounds
from prism_jax.data.table import Table, whole_number

_FLAGS = dict.fromkeys(["1", "true", "t", "yes", "y"], 1) | dict.fromkeys(
    ["0", "false", "f", "no", "n"], 0
)
_NOTHING, _SKIPPED = -1, -2


def _key(text: str) -> str:
    number = whole_number(text)
    return text.casefold() if number is None else str(number)


def _flag(text: str) -> int | None:
    return _FLAGS.get(_key(text))


def long(table: Table, none: str | None, skip: str | None) -> ChoiceLog:
    """A case with no chosen row, or whose chosen item is `none`, ended with no choice."""
    flags = _FLAGS | ({} if skip is None else {_key(skip): _SKIPPED})
    rule = "it must be 1 or 0, true or false, yes or no; or pass skip= to leave such cases out"
    chosen = table.decode("choice", lambda text: flags.get(_key(text)), rule)[:, 0]
    labels, items = table.items("item")
    items, cases, users = items[:, 0], table.text("case"), table.users()
    rounds = table.ids("case")
    if users is not None:  # Surveys number each respondent's cases from 1.
        rounds = pd.factorize(users * len(rounds) + rounds)[0]
    table.refuse(
        pd.Index(rounds * len(labels) + items).duplicated(),
        lambda row: (
            f"case {cases[row]!r} shows {labels[items[row]]!r} twice; "
            "if each user's cases are numbered afresh, name the user column"
        ),
    )
    firsts, by_row = np.unique(rounds, return_index=True)[1], table.counts()
    counts = by_row[firsts]
    table.refuse(by_row != counts[rounds], lambda row: f"case {cases[row]!r} has two counts")
    counts[rounds[chosen == _SKIPPED]] = 0

    is_item = np.array([none is None or x.casefold() != none.casefold() for x in labels])[items]
    if none is not None and is_item.all():
        raise ValueError(f"none must name the no-choice item, but no item is {none!r}")
    picks = np.bincount(rounds, chosen == 1)[rounds]
    table.refuse(
        ~is_item & (chosen == 1) & (picks > 1),
        lambda row: f"case {cases[row]!r} chose both {none!r} and an item",
    )
    table.refuse(
        np.bincount(rounds, is_item)[rounds] == 0,
        lambda row: f"case {cases[row]!r} offers no item",
    )
    shown = rounds[is_item], items[is_item], chosen[is_item]
    return from_rounds(labels, shown, counts, None if users is None else users[firsts])


def wide(table: Table, none: str | None, skip: str | None) -> ChoiceLog:
    """The choice is an offered column's name or, unless a name is a number, its position from 1.

    It is "none", or `none`, where nothing was chosen. An empty one could be that or missing data.
    """
    labels = table.names["offered"]
    meanings = {label.casefold(): item for item, label in enumerate(labels)}
    if len(meanings) < len(labels) or not labels:
        raise ValueError(f"the offered columns must have distinct names, not {labels!r:.200}")
    offered = table.decode(
        "offered",
        _flag,
        "an offered column must be 1 or 0. Name those columns with offered=, "
        "or for a row per item name case= and item=",
    ).astype(bool)
    rule = f"a choice must be one of {labels!r:.200}"
    if all(whole_number(label) is None for label in labels):
        meanings |= {str(item + 1): item for item in range(len(labels))}
        rule += f" or its position from 1 to {len(labels)}"
    else:
        meanings = {_key(label): item for label, item in meanings.items()} | meanings

    def meaning_of(text: str) -> int | None:
        return meanings.get(text.casefold(), meanings.get(_key(text)))

    if none is not None and (column := meaning_of(none)) is not None:  # No choice has a column.
        offered[:, column] = False
        meanings |= {word: _NOTHING for word, item in meanings.items() if item == column}
    meanings.setdefault("none", _NOTHING)
    for word, meaning in (none, _NOTHING), (skip, _SKIPPED):
        if word is not None:
            meanings[word.casefold()] = meanings[_key(word)] = meaning
    choice = table.decode(
        "choice",
        meaning_of,
        f"{rule}. Pass it as none= if it means no choice, or as skip= to leave such rows out",
    )[:, 0]
    table.refuse(
        (choice >= 0) & ~offered[np.arange(len(choice)), choice.clip(0)],
        lambda row: (
            f"{labels[choice[row]]!r} is chosen but not offered; "
            "offered= must list the columns in the order of the choice's numbers"
        ),
    )
    table.refuse((choice != _SKIPPED) & ~offered.any(1), lambda _: "no item is offered")
    rounds, items = offered.nonzero()
    shown = rounds, items, items == choice[rounds]
    return from_rounds(labels, shown, table.counts() * (choice != _SKIPPED), table.users())
