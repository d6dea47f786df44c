"""The columns that a layout needs, as text, with the line that each row came from."""

import csv
import re
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prism_jax.data import columns
from prism_jax.data.files import opened

_SEPARATORS = ",", "\t", ";", "|", " "
_TITLE_LINES = 100  # How far down the header may be.


@dataclass(frozen=True)
class Table:
    """``cells[role]`` is ``[row, column]``, under the headings ``names[role]``."""

    layout: str
    names: dict[str, list[str]]
    cells: dict[str, NDArray[np.object_]]
    place: Callable[[int], str]
    is_file: bool

    def refuse(self, bad: NDArray[np.bool_], fault: Callable[[int], str]) -> None:
        """Name the first row that is `bad`."""
        if bad.any():
            row = int(bad.argmax())
            raise ValueError(f"{self.place(row)}: {fault(row)}")

    def decode(self, role: str, meaning: Callable[[str], Any], rule: str) -> NDArray[Any]:
        """The `meaning` of each cell, which is None for text that breaks the `rule`."""
        cells = self.cells[role]
        codes, words = pd.factorize(cells.ravel())
        codes, values = codes.reshape(cells.shape), [meaning(word) for word in words]
        bad = np.array([value is None for value in values])[codes]

        def fault(row: int) -> str:
            column = bad[row].argmax()
            return f"column {self.names[role][column]!r} has {cells[row, column]!r:.60}; {rule}"

        self.refuse(bad.any(1), fault)
        return np.array(values)[codes]

    def text(self, role: str) -> NDArray[np.object_]:
        """One column, in which no cell may be empty."""
        cells = self.cells[role][:, 0]
        self.refuse(cells == "", lambda _: f"column {self.names[role][0]!r} is empty")
        return cells

    def counts(self, role: str = "count", default: int = 1) -> NDArray[np.int64]:
        if role not in self.cells:
            return np.full(len(next(iter(self.cells.values()))), default)
        rule = "a count must be a whole number from 0, with no thousands separator"
        return self.decode(role, whole_number, rule)[:, 0]

    def ids(self, role: str) -> NDArray[np.int64]:
        """A number for each distinct id. Letter case matters, but not the width of a digit."""
        codes, words = pd.factorize(self.text(role))
        words = np.array([unicodedata.normalize("NFKC", word) for word in words], object)
        return pd.factorize(words)[0][codes]

    def users(self) -> NDArray[np.int64] | None:
        return self.ids("user") if "user" in self.cells else None

    def items(self, *roles: str) -> tuple[list[str], NDArray[np.int64]]:
        """The sorted names in these columns, and ``[row, role]`` positions among them."""
        codes, names = pd.factorize(np.stack([self.text(role) for role in roles], 1).ravel())
        codes = codes.reshape(-1, len(roles))
        spellings: dict[str, str] = {}
        for code, name in enumerate(names if self.is_file else ()):
            if (other := spellings.setdefault(columns.folded(name), name)) != name:
                raise ValueError(
                    f"{self.place(int((codes == code).any(1).argmax()))}: {name!r} and {other!r} "
                    "look like one item; spell them alike, or pass a DataFrame to keep them apart"
                )
        labels = sorted(names, key=lambda name: (len(name) * name.isdecimal(), name.casefold()))
        return labels, pd.Index(labels).get_indexer(names)[codes]


def whole_number(text: str) -> int | None:
    """12, 12.0, 12,0 or 1e+06. Not 12.000 or 12,000, which may be thousands."""
    if re.fullmatch(r"\+?\d+([.,](0|00|0{4,}))?|\d(\.\d+)?[eE]\+?\d\d?", text):
        number = float(text.replace(",", "."))
        return int(number) if number < 2**53 and number.is_integer() else None
    return None


def from_frame(
    frame: pd.DataFrame, named: Mapping[str, list[str]], source: str = "the DataFrame"
) -> Table:
    header = list(map(columns.tidy, frame.columns))
    if not (found := columns.match(header, named)):
        raise ValueError(f"{source} has the columns {header!r:.200}; {columns.expected(named)}")
    texts = [_as_text(frame.iloc[:, place]) for place in chain(*found[1].values())]
    cells = np.stack(texts, 1)
    return _table(header, *found, cells, source, lambda row: f"row {frame.index[row]}", False)


def _as_text(column: pd.Series) -> NDArray[np.object_]:
    """A missing value is empty. It turns a column's integers into floats, so those turn back."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # Lists have no hash.
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    whole = (int(x) if isinstance(x, float) and x.is_integer() else x for x in values)
    return np.array([*map(columns.tidy, whole), ""], object)[codes]


def from_file(path: Path, named: Mapping[str, list[str]]) -> Table:
    """Split by `csv`: pandas pads short rows unseen, and does not say which line a row is on."""
    with opened(path) as file:
        top = list(islice(file, _TITLE_LINES))
        above, separator, header, layout, positions = _header(top, named, path)
        width = max(place for place, name in enumerate(header) if name) + 1
        places = list(chain(*positions.values()))
        rows = _rows(chain(top[above:], file), separator, strict=True)
        cells, lines, line = list[str](), array("q"), above + 1
        tidy = cache(columns.tidy)  # So that equal cells also share their memory.
        try:
            for row in rows:
                if "".join(row).strip():
                    if len(row) < width or "".join(row[len(header) :]).strip():
                        raise csv.Error(f"it has {len(row)} fields but the header has {width}")
                    cells.extend([tidy(row[place]) for place in places])
                    lines.append(line)
                line = above + rows.line_num + 1
        except csv.Error as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    table = np.array(cells, object).reshape(-1, len(places))
    return _table(header, layout, positions, table, str(path), lambda i: f"line {lines[i]}", True)


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _header(top: list[str], named: Mapping[str, list[str]], path: Path) -> tuple[Any, ...]:
    """The first row that has the columns: its last line, separator, names, layout and roles."""
    for separator in _SEPARATORS:
        rows = _rows(top, separator)
        try:
            for row in rows:
                header = list(map(columns.tidy, row))
                if found := columns.match(header, named):
                    return rows.line_num, separator, header, *found
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {rows.line_num}: {error}") from None
    start = next(filter(None, map(str.strip, top)), "")
    raise ValueError(
        f"found no header in {path}, which starts {start!r:.200}; {columns.expected(named)}"
    )


def _table(
    header: list[str],
    layout: str,
    positions: columns.Positions,
    cells: NDArray[np.object_],
    source: str,
    place: Callable[[int], str],
    is_file: bool,
) -> Table:
    if not len(cells):
        raise ValueError(f"{source} has a header but no rows")
    parts = np.split(cells, np.cumsum([len(places) for places in positions.values()]), axis=1)
    names = {role: [header[place] for place in places] for role, places in positions.items()}
    by_role = dict(zip(positions, parts))
    return Table(layout, names, by_role, lambda row: f"{source}, {place(row)}", is_file)
