"""Which column plays which role. Names match whatever their case, spaces and punctuation."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

# The roles that each layout needs, and those that it may have besides "user".
LAYOUTS = {
    "votes": (("first", "second", "winner"), ("count",)),
    "vote counts": (("first", "second", "first_wins", "second_wins"), ("ties", "both_bad")),
    "long": (("case", "item", "choice"), ("count",)),
    "wide": (("choice", "offered"), ("count",)),
    "listed": (("choice", "shown"), ("count",)),
}
# The names that a column is known by, besides its role's, unless the user gives one.
_USUAL = {
    "first": "left model_a a",
    "second": "right model_b b",
    "winner": "",
    "first_wins": "left_wins wins_a a_wins winner_model_a",
    "second_wins": "right_wins wins_b b_wins winner_model_b",
    "ties": "tie tied draw draws winner_tie",
    "both_bad": "tie_both_bad neither",
    "case": "chid slate impression",
    "item": "alt alternative",
    "choice": "chosen click clicked",
    "offered": "",
    "shown": "",
    "count": "",
    "user": "user_id worker worker_id annotator respondent participant",
}
_SEVERAL = "offered", "shown"  # These roles have many columns, and no usual names.
_LIKE_A_COUNT = "n", "counts", "votes", "times", "freq", "frequency", "weight"
Named = Mapping[str, list[str]]


@dataclass(frozen=True)
class Header:
    """`roles` holds each role's places among the `cells`. `named` are those that the user gave."""

    cells: Sequence[str]
    layout: str
    roles: dict[str, list[int]]
    named: Named

    @cached_property
    def places(self) -> list[int]:
        return [place for places in self.roles.values() for place in places]

    @property
    def unused(self) -> list[str]:
        used = set(self.places)
        return [x for place, x in enumerate(self.cells) if place not in used and not _is_index(x)]

    def names(self, *roles: str) -> list[str]:
        return [self.cells[place] for role in roles for place in self.roles[role]]

    def __str__(self) -> str:
        names = {role: listed(self.names(role)) for role in self.roles}
        roles = "; ".join(x if x == role else f"{role} = {x}" for role, x in names.items())
        return f"Columns: {roles}." + f" Not used: {listed(self.unused, 12)}." * bool(self.unused)


def listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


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
            if isinstance(names, str):
                names = names.split(",") if role in _SEVERAL else [names]
            named[role] = list(map(tidy, names if isinstance(names, Iterable) else [names]))
            if not named[role] or (len(named[role]) > 1 and role not in _SEVERAL):
                raise ValueError(f"{role} must name a column, not {names!r:.60}")
    if not _layouts(named):
        raise ValueError(f"no layout has all of the columns {', '.join(named)}; {expected({})}")
    return named


def expected(named: Named) -> str:
    def spelt(role: str) -> str:
        return f"{role}={','.join(named[role])}" if role in named else role

    wanted = (dict.fromkeys([*LAYOUTS[layout][0], *named]) for layout in _layouts(named))
    return "expected columns for " + " or ".join(f"({', '.join(map(spelt, w))})" for w in wanted)


def match(cells: Sequence[str], named: Named) -> Header | None:
    """The first layout that these names of columns fit."""
    if sum(map(bool, cells)) < 2:
        return None
    given = {role: _named(cells, names) for role, names in named.items()}
    if not all(places for each in given.values() for places in each):
        return None
    taken = {place for each in given.values() for places in each for place in places}
    free = {place: plain(name) for place, name in enumerate(cells) if place not in taken}
    for layout in _layouts(named):
        needed, optional = LAYOUTS[layout]
        usual = {role: _usual(free, role) for role in (*needed, *optional, "user")}
        found = {role: [places] for role, places in usual.items() if places} | given
        if "offered" in needed and "offered" not in named:
            rest = set(free).difference(*usual.values())
            found["offered"] = [[place] for place in sorted(rest) if not _is_index(cells[place])]
        if all(found.get(role) for role in needed):
            roles = {role: _only(cells, role, found[role]) for role in usual if role in found}
            return _unambiguous(Header(cells, layout, roles, named))
    return None


def _unambiguous(header: Header) -> Header:
    for place, uses in Counter(header.places).items():
        if uses > 1:
            raise ValueError(f"column {header.cells[place]!r} is named twice; give each one role")
    if header.layout == "votes" and "count" not in header.roles:
        for name in header.unused:
            if plain(name) in _LIKE_A_COUNT:
                raise ValueError(
                    f"column {name!r} may count the votes; say so with count=, or else rename it"
                )
    return header


def _layouts(named: Mapping[str, Any]) -> list[str]:
    return [name for name, (a, b) in LAYOUTS.items() if set(named) <= {*a, *b, "user"}]


def _named(cells: Sequence[str], names: list[str]) -> list[list[int]]:
    """The places of each name: those spelt exactly so, if there are any."""
    exact, loose = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for place, cell in enumerate(cells):
        exact[cell].append(place)
        loose[plain(cell)].append(place)
    return [exact[name] or loose[plain(name)] for name in names]


def _usual(free: Mapping[int, str], role: str) -> list[int]:
    names = () if role in _SEVERAL else set(map(plain, [role, *_USUAL[role].split()]))
    return [place for place, name in free.items() if name in names]


def _only(header: Sequence[str], role: str, candidates: list[list[int]]) -> list[int]:
    for places in candidates:
        if len(places) > 1:
            names = " and ".join(f"{header[place]!r} (column {place + 1})" for place in places[:2])
            raise ValueError(f"both {names} could be {role}; rename one, or say which with {role}=")
    return [places[0] for places in candidates]


def _is_index(name: str) -> bool:
    """R and pandas save row numbers in a column with no name."""
    return not plain(name) or plain(name).startswith("unnamed:")
