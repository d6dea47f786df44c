"""One entry for every kind of preference data."""

from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from prism_jax.data import choices, preflib, sources, votes
from prism_jax.data.ballots import Ballots
from prism_jax.data.columns import checked, tidy
from prism_jax.data.files import FilePath, as_path, extension
from prism_jax.data.json_rows import json_frame
from prism_jax.data.log import ChoiceLog
from prism_jax.data.table import key

Source: TypeAlias = FilePath | pd.DataFrame
_READERS = {
    "long": choices.long,
    "wide": choices.wide,
    "listed": choices.listed,
    "votes": votes.rows,
    "vote counts": votes.counts,
}


def read_log(source: Source, *, none: Any = None, skip: Any = None, **columns: Any) -> ChoiceLog:
    """Choices or pairwise votes, from a DataFrame or a text or JSON file, gzipped or not.

    The order in which items were shown is not kept: position is not modelled. If any round has
    several choices, the rewards are independent.

    Args:
        none: The choice, item or winner that means "no choice", such as 0, "" or "both bad".
        skip: The choice or winner whose rounds are to be left out, such as a code for unknown.
        columns: Each role's column, where its name is not a usual one. The roles give the layout:
            `case`, `item`, `choice` (long); `choice`, `offered` (wide); `choice`, `shown` (listed);
            `first`, `second`, `winner` (votes); `first`, `second`, `first_wins`, `second_wins`,
            `ties`, `both_bad` (vote counts). `user` and `count` are optional.
    """
    named = checked(columns)
    none, skip = (None if word is None else tidy(word) for word in (none, skip))
    if none is not None and skip is not None and key(none) == key(skip):
        raise ValueError(f"none and skip must differ, but both are {none!r}")
    if isinstance(source, pd.DataFrame):
        table = sources.from_frame(source, named)
    elif extension(path := as_path(source)) in preflib.EXTENSIONS:
        raise ValueError(f"{path} holds ballots, not choices; use check, or envs.ballots in Python")
    elif extension(path) in (".json", ".jsonl"):
        table = sources.from_frame(json_frame(path), named, str(path))
    else:
        table = sources.from_file(path, named)
    return replace(_READERS[table.header.layout](table, none, skip), columns=str(table.header))


def read(source: Source | Ballots | ChoiceLog, **options: Any) -> Ballots | ChoiceLog:
    """`read_ballots` for a PrefLib extension, or else `read_log`. What is already read passes."""
    if not isinstance(source, Ballots | ChoiceLog):
        if isinstance(source, pd.DataFrame) or extension(as_path(source)) not in preflib.EXTENSIONS:
            return read_log(source, **options)
        source = preflib.read_ballots(source)
    if given := [name for name, value in options.items() if value is not None]:
        raise TypeError(f"{given[0]} is not an option for {source!r}")
    return source
