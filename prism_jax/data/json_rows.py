"""JSON files, as the rows of a DataFrame."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from prism_jax.data.files import extension, opened
from prism_jax.data.votes import OUTCOMES


def _parsed(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{place} is not JSON: {error}") from None


def json_frame(path: Path) -> pd.DataFrame:
    """A list of records; or `models`, pairs `X` of positions in it from 0, and their counts `Y`."""
    with opened(path) as file:
        text = file.read()
    if extension(path) == ".jsonl":
        lines = enumerate(text.split("\n"), 1)
        content: Any = [_parsed(line, f"{path}, line {i},") for i, line in lines if line.strip()]
    else:
        content = _parsed(text, str(path))
    if isinstance(content, list) and all(isinstance(record, dict) for record in content):
        return pd.DataFrame(content, dtype=object)
    parts = {key.lower(): part for key, part in content.items()} if type(content) is dict else {}
    models, pairs, votes = (parts.get(key) for key in ("models", "x", "y"))
    if not (type(models) is type(pairs) is type(votes) is list and len(pairs) == len(votes)):
        raise ValueError(
            f"{path} must hold a list of records, or the lists models, X and Y with X as long as Y"
        )
    if len(set(map(str, models))) < len(models):
        raise ValueError(f"{path} lists a name twice in models")
    records = []
    for row, (pair, tally) in enumerate(zip(pairs, votes)):
        if not (type(pair) is list and [type(i) in (int, float) for i in pair] == [True] * 2):
            raise ValueError(f"{path}, row {row}: X must hold two positions, not {pair!r:.60}")
        if not all(0 <= i < len(models) and i == int(i) for i in pair):
            raise ValueError(f"{path}, row {row}: X must be from 0 to {len(models) - 1}: {pair}")
        if not (type(tally) is list and 2 <= len(tally) <= 4 and len(tally) == len(votes[0])):
            raise ValueError(f"{path}, row {row}: Y must hold 2, 3 or 4 counts, alike in every row")
        records.append(dict(zip(("first", "second"), (models[int(i)] for i in pair))))
        records[-1].update(zip(OUTCOMES, tally))
    return pd.DataFrame(records, dtype=object)
