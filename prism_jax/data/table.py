"""The columns that a layout needs, as text, with the line that each row came from."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prism_jax.data import columns


@dataclass(frozen=True)
class Table:
    """``words[codes[row]]`` are a row's cells, in the order of ``header.places``."""

    header: columns.Header
    words: NDArray[np.object_]
    codes: NDArray[np.integer]
    place: Callable[[int], str]
    is_file: bool

    @classmethod
    def of(
        cls,
        header: columns.Header,
        cells: list[Any],
        codes: NDArray[np.integer],
        place: Callable[[int], str],
        is_file: bool,
    ) -> "Table":
        """From `codes` into `cells` that are not yet tidy, and so may repeat."""
        merged, words = pd.factorize(np.array(list(map(columns.tidy, cells)), object))
        return cls(header, words, merged.astype(np.int32)[codes], place, is_file)

    def refuse(self, bad: NDArray[np.bool_], fault: Callable[[int], str]) -> None:
        """Name the first row that is `bad`."""
        if bad.any():
            row = int(bad.argmax())
            raise ValueError(f"{self.place(row)}: {fault(row)}")

    def distinct(self, *roles: str, may_be_empty: bool = False) -> tuple[Any, Any]:
        """``[row, column]`` positions among the words in these roles' columns, and those words."""
        order = {place: column for column, place in enumerate(self.header.places)}
        places = chain(*(self.header.roles[role] for role in roles))
        cells = self.codes.take([order[place] for place in places], axis=1)
        codes, used = pd.factorize(cells.ravel())
        codes, words = codes.reshape(cells.shape), self.words[used]
        if not may_be_empty and (words == "").any():
            names, bad = self.header.names(*roles), (words == "")[codes]
            self.refuse(bad.any(1), lambda row: f"column {names[bad[row].argmax()]!r} is empty")
        return codes, words

    def cell(self, role: str, row: int) -> str:
        return self.words[self.codes[row, self.header.places.index(self.header.roles[role][0])]]

    def decode(self, role: str, meaning: Callable[[str], Any], rule: str) -> NDArray[Any]:
        """The `meaning` of each cell, which is None for text that breaks the `rule`."""
        codes, words = self.distinct(role, may_be_empty=True)
        values = [meaning(word) for word in words]
        bad = np.array([value is None for value in values])[codes]

        def fault(row: int) -> str:
            column = bad[row].argmax()
            name, word = self.header.names(role)[column], words[codes[row, column]]
            return f"column {name!r} has {word!r:.60}; {rule}"

        self.refuse(bad.any(1), fault)
        return np.array(values)[codes]

    def counts(self, role: str = "count", default: int = 1) -> NDArray[np.int64]:
        if role not in self.header.roles:
            return np.full(len(self.codes), default)
        rule = "a count must be a whole number from 0, with no thousands separator"
        return self.decode(role, whole_number, rule)[:, 0]

    def ids(self, role: str) -> NDArray[np.int64]:
        """A number for each distinct id. Letter case matters, but not the width of a digit."""
        codes, words = self.distinct(role)
        words = np.array([unicodedata.normalize("NFKC", word) for word in words], object)
        return pd.factorize(words)[0][codes[:, 0]]

    def users(self) -> NDArray[np.int64] | None:
        return self.ids("user") if "user" in self.header.roles else None

    def items(self, *roles: str, may_be_empty: bool = False) -> tuple[list[str], NDArray[np.int64]]:
        """The sorted names in these columns, and ``[row, column]`` positions among them."""
        codes, names = self.distinct(*roles, may_be_empty=may_be_empty)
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


def key(text: str) -> str:
    """Alike for a code such as none, None, or 0 and 0.0."""
    number = whole_number(text.removeprefix("-"))
    return text.casefold() if number is None else "-" * text.startswith("-") + str(number)
