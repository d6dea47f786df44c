"""Which column plays which role. Names match whatever their case, spaces and punctuation."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

# The roles that each layout needs, and those that it may have besides "user".
LAYOUTS = {
    "votes": (("first", "second", "winner"), ("count",)),
    "vote counts": (("first", "second", "first_wins", "second_wins"), ("ties", "both_bad")),
    "long": (("case", "item", "choice"), ("count",)),
    "wide": (("choice",), ("offered", "count")),
}
# The names that a column is known by, besides its role's, unless the user gives one.
_USUAL = {
    "first": "left model_a a",
    "second": "right model_b b",
    "winner": "",
    "first_wins": "left_wins wins_a a_wins winner_model_a",
    "second_wins": "right_wins wins_b b_wins winner_model_b",
    "ties": "tie draws winner_tie",
    "both_bad": "tie_both_bad",
    "case": "chid slate impression",
    "item": "alt alternative",
    "choice": "chosen click clicked",
    "offered": "",
    "count": "",
    "user": "user_id",
}
Positions = dict[str, list[int]]


def tidy(value: Any) -> str:
    """As text, with one encoding for each accent and one plain space between words."""
    return " ".join(unicodedata.normalize("NFC", str(value)).split())


def folded(text: str) -> str:
    """Alike for spellings that differ by case, letter width, unseen characters or a final point."""
    seen = filter(str.isprintable, unicodedata.normalize("NFKC", text))
    return "".join(seen).casefold().rstrip(".")


def plain(text: str) -> str:
    return re.sub(r"[\s_.()-]", "", folded(text))


def checked(columns: Mapping[str, Any]) -> dict[str, list[str]]:
    """The names that the user gave for each role."""
    named = {}
    for role, names in columns.items():
        if role not in _USUAL:
            raise TypeError(f"unknown column role {role!r}; choose from {', '.join(_USUAL)}")
        if names is not None:
            several = role == "offered" and not isinstance(names, str)
            named[role] = [tidy(name) for name in (names if several else [names])]
    if not _layouts(named):
        raise ValueError(f"no layout has all of the columns {', '.join(named)}; {expected({})}")
    return named


def expected(named: Mapping[str, list[str]]) -> str:
    def spelt(role: str) -> str:
        return f"{role}={','.join(named[role])}" if role in named else role

    wanted = (dict.fromkeys([*LAYOUTS[layout][0], *named]) for layout in _layouts(named))
    return "expected columns for " + " or ".join(f"({', '.join(map(spelt, w))})" for w in wanted)


def match(header: Sequence[str], named: Mapping[str, list[str]]) -> tuple[str, Positions] | None:
    """The first layout that `header` fits, and each role's columns."""
    if sum(map(bool, header)) < 2:
        return None
    given = {role: [_named(header, name) for name in names] for role, names in named.items()}
    if not all(places for each in given.values() for places in each):
        return None
    taken = {place for each in given.values() for places in each for place in places}
    free = {place: plain(name) for place, name in enumerate(header) if place not in taken}
    for layout in _layouts(named):
        needed, optional = LAYOUTS[layout]
        usual = {role: _usual(free, role) for role in (*needed, *optional, "user")}
        found = {role: [places] for role, places in usual.items() if places} | given
        if set(needed) <= set(found):
            positions = {role: _only(header, role, each) for role, each in found.items()}
            if layout == "wide" and "offered" not in named:
                used = {place for places in positions.values() for place in places}
                positions["offered"] = [p for p in free if p not in used and not _is_index(free[p])]
            return layout, positions
    return None


def _layouts(named: Mapping[str, Any]) -> list[str]:
    return [name for name, (a, b) in LAYOUTS.items() if set(named) <= {*a, *b, "user"}]


def _named(header: Sequence[str], name: str) -> list[int]:
    exact = [place for place, cell in enumerate(header) if cell == name]
    return exact or [place for place, cell in enumerate(header) if plain(cell) == plain(name)]


def _usual(free: Mapping[int, str], role: str) -> list[int]:
    names = () if role == "offered" else set(map(plain, [role, *_USUAL[role].split()]))
    return [place for place, name in free.items() if name in names]


def _only(header: Sequence[str], role: str, candidates: list[list[int]]) -> list[int]:
    for places in candidates:
        if len(places) > 1:
            names = " and ".join(f"{header[place]!r} (column {place + 1})" for place in places[:2])
            raise ValueError(f"both {names} could be {role}; rename one, or say which with {role}=")
    return [places[0] for places in candidates]


def _is_index(name: str) -> bool:
    """R and pandas save row numbers in a column with no name."""
    return not name or name.startswith("unnamed:")
