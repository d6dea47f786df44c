"""Choice logs, with a row for each item shown (long) or for each round (wide and listed)."""

from typing import Any

import numpy as np
import pandas as pd

from prism_jax.data.log import ChoiceLog, from_rounds
from prism_jax.data.table import Table, key, whole_number

_FLAGS = dict.fromkeys(["1", "true", "t", "yes", "y"], 1) | dict.fromkeys(
    ["0", "false", "f", "no", "n"], 0
)
_NOTHING, _SKIPPED = -1, -2


def _flag(text: str) -> int | None:
    return _FLAGS.get(key(text))


def _repeats(values: Any) -> Any:
    """Which values came earlier. A sort is faster than a hash, as a case's rows are together."""
    order, seen = np.argsort(values, kind="stable"), np.zeros(len(values), bool)
    seen[order[1:]] = np.diff(values[order]) == 0
    return seen


def long(table: Table, none: str | None, skip: str | None) -> ChoiceLog:
    """A case with no chosen row, or whose chosen item is `none`, ended with no choice."""
    flags = _FLAGS | ({} if skip is None else {key(skip): _SKIPPED})
    rule = "it must be 1 or 0, true or false, yes or no; or pass skip= to leave such cases out"
    chosen = table.decode("choice", lambda text: flags.get(key(text)), rule)[:, 0]
    labels, items = table.items("item", may_be_empty=none == "")
    items, rounds, users = items[:, 0], table.ids("case"), table.users()

    def case(row: int) -> str:
        return f"case {table.cell('case', row)!r}"

    if users is not None:  # Surveys number each respondent's cases from 1.
        rounds = pd.factorize(users * len(rounds) + rounds)[0]
    table.refuse(
        _repeats(rounds * len(labels) + items),
        lambda row: (
            f"{case(row)} shows {labels[items[row]]!r} twice; "
            "if each user's cases are numbered afresh, name the user column"
        ),
    )
    firsts, by_row = np.unique(rounds, return_index=True)[1], table.counts()
    counts = by_row[firsts]
    table.refuse(by_row != counts[rounds], lambda row: f"{case(row)} has two counts")
    counts[rounds[chosen == _SKIPPED]] = 0

    is_item = np.array([none is None or key(x) != key(none) for x in labels])[items]
    if none is not None and is_item.all():
        raise ValueError(f"none must name the no-choice item, but no item is {none!r}")
    picks = np.bincount(rounds, chosen == 1)[rounds]
    table.refuse(
        ~is_item & (chosen == 1) & (picks > 1),
        lambda row: f"{case(row)} chose both {none!r} and an item",
    )
    table.refuse(
        np.bincount(rounds, is_item)[rounds] == 0,
        lambda row: f"{case(row)} offers no item",
    )
    shown = rounds[is_item], items[is_item], chosen[is_item]
    return from_rounds(labels, shown, counts, None if users is None else users[firsts])


def wide(table: Table, none: str | None, skip: str | None) -> ChoiceLog:
    """The choice is an offered column's name or, unless a name is a number, its position from 1.

    It is "none", or `none`, where nothing was chosen. An empty one could be that or missing data.
    """
    labels = table.header.names("offered")
    meanings = {label.casefold(): item for item, label in enumerate(labels)}
    if len(meanings) < len(labels) or not labels:
        raise ValueError(f"the offered columns must have distinct names, not {labels!r:.200}")
    offered = table.decode(
        "offered",
        _flag,
        "an offered column must be 1 or 0. Name those columns with offered=, or columns of items' "
        "names with shown=; or for a row per item name case= and item=",
    ).astype(bool)
    rule = f"a choice must be one of {labels!r:.200}"
    if all(whole_number(label) is None for label in labels):
        meanings |= {str(item + 1): item for item in range(len(labels))}
        rule += f" or its position from 1 to {len(labels)}"
    else:
        meanings = {key(label): item for label, item in meanings.items()} | meanings

    def meaning_of(text: str) -> int | None:
        return meanings.get(text.casefold(), meanings.get(key(text)))

    if none is not None and (column := meaning_of(none)) is not None:  # No choice has a column.
        offered[:, column] = False
        meanings |= {word: _NOTHING for word, item in meanings.items() if item == column}
    meanings.setdefault("none", _NOTHING)
    for word, meaning in (none, _NOTHING), (skip, _SKIPPED):
        if word is not None:
            meanings[word.casefold()] = meanings[key(word)] = meaning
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
    if "offered" not in table.header.named:  # A trait such as "urban" looks like an item.
        unchosen = offered.any(0) & (np.bincount(choice[choice >= 0], minlength=len(labels)) == 0)
        if unchosen.any():
            raise ValueError(
                f"column {labels[unchosen.argmax()]!r} is never chosen, so it may not be an item; "
                "name the items' columns with offered="
            )
    rounds, items = offered.nonzero()
    shown = rounds, items, items == choice[rounds]
    return from_rounds(labels, shown, table.counts() * (choice != _SKIPPED), table.users())


def listed(table: Table, none: str | None, skip: str | None) -> ChoiceLog:
    """Each `shown` cell names an item, or is empty where the set is smaller. So does the choice."""
    labels, items = table.items("shown", may_be_empty=True)
    is_item = np.array([x != "" and (none is None or key(x) != key(none)) for x in labels])[items]
    names = {label: item for item, label in enumerate(labels) if label}
    loose = {"none": _NOTHING} | {key(label): item for label, item in names.items()}
    codes = {key(x): code for x, code in ((none, _NOTHING), (skip, _SKIPPED)) if x is not None}
    choice = table.decode(
        "choice",
        lambda text: codes.get(key(text), names.get(text, loose.get(key(text)))),
        "a choice must name an item. Pass it as none= if it means no choice, or as skip= to leave "
        "such rows out",
    )[:, 0]
    table.refuse(
        (choice >= 0) & (items != choice[:, None]).all(1),
        lambda row: f"{labels[choice[row]]!r} is chosen but not shown",
    )
    is_item[choice == _SKIPPED] = False
    table.refuse((choice != _SKIPPED) & ~is_item.any(1), lambda _: "no item is shown")
    rounds, items = is_item.nonzero()[0], items[is_item]
    repeats = np.bincount(rounds[_repeats(rounds * len(labels) + items)], minlength=len(choice))
    table.refuse(repeats > 0, lambda _: "an item is shown twice")
    shown = rounds, items, items == choice[rounds]
    return from_rounds(labels, shown, table.counts() * (choice != _SKIPPED), table.users())
