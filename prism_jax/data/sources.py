"""A `Table` from a DataFrame or a text file."""

import csv
from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prism_jax.data import columns
from prism_jax.data.files import opened
from prism_jax.data.table import Table

_SEPARATORS = ",", "\t", ";", "|", " "
_TITLE_LINES = 100  # How far down the header may be.
_BATCH = 2**12  # Cells that wait, as text, to be numbered.


def from_frame(frame: pd.DataFrame, named: columns.Named, source: str = "the DataFrame") -> Table:
    names = list(map(columns.tidy, frame.columns))
    if not (header := columns.match(names, named)):
        hint = "; reset_index() makes columns of its index" * any(frame.index.names)
        raise ValueError(
            f"{source} has the columns {names!r:.200}; {columns.expected(named)}{hint}"
        )
    if not len(frame):
        raise ValueError(f"{source} has a header but no rows")
    cells, codes = list[Any](), np.empty((len(frame), len(header.places)), np.int32)
    for column, place in zip(codes.T, header.places):
        try:
            found, values = pd.factorize(frame.iloc[:, place])
        except TypeError:  # Lists have no hash.
            found, values = pd.factorize(frame.iloc[:, place].map(str, na_action="ignore"))
        # A missing value, numbered -1, is empty. It turns integers into floats; they turn back.
        column[:] = len(cells) + 1 + found
        cells += ["", *(int(x) if isinstance(x, float) and x.is_integer() else x for x in values)]
    return Table.of(header, cells, codes, lambda row: f"{source}, row {frame.index[row]}", False)


def from_file(path: Path, named: columns.Named) -> Table:
    """Split by `csv`: pandas pads short rows unseen, and does not say which line a row is on."""
    with opened(path) as file:
        top = list(islice(file, _TITLE_LINES))
        above, separator, header = _header(top, named, path)
        size, needed = len(header.cells), itemgetter(*header.places)
        width = max(place for place, name in enumerate(header.cells) if name) + 1
        rows = _rows(chain(top[above:], file), separator, strict=True)
        numbers = defaultdict[str, int](count().__next__)
        batch, codes, starts, start = list[str](), array("i"), array("I"), 0
        try:
            for row in rows:
                if (row and row[0].strip()) or "".join(row).strip():
                    if len(row) != size and (len(row) < width or "".join(row[size:]).strip()):
                        raise csv.Error(f"it has {len(row)} fields but the header has {width}")
                    starts.append(start)
                    batch += needed(row)
                    if len(batch) > _BATCH:
                        codes.fromlist(list(map(numbers.__getitem__, batch)))
                        batch.clear()
                start = rows.line_num
        except csv.Error as error:
            raise ValueError(f"{path}, line {above + 1 + start}: {error}") from None
    if not starts:
        raise ValueError(f"{path} has a header but no rows")
    codes.extend(map(numbers.__getitem__, batch))
    cells = np.asarray(codes).reshape(len(starts), -1)
    return Table.of(
        header, list(numbers), cells, lambda row: f"{path}, line {above + 1 + starts[row]}", True
    )


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _header(top: list[str], named: columns.Named, path: Path) -> tuple[int, str, columns.Header]:
    """The first row that has the columns: its last line, its separator and their roles."""
    for separator in _SEPARATORS:
        rows = _rows(top, separator)
        try:
            for row in rows:
                if header := columns.match(list(map(columns.tidy, row)), named):
                    return rows.line_num, separator, header
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {rows.line_num}: {error}") from None
    start = next(filter(None, map(str.strip, top)), "")
    raise ValueError(
        f"found no header in {path}, which starts {start!r:.200}; {columns.expected(named)}"
    )
