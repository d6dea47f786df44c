"""PrefLib's ordinal and categorical formats (Mattei and Walsh, 2013; the layout of 2022)."""

import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from prism_jax.core import checks
from prism_jax.data.ballots import Ballots
from prism_jax.data.columns import tidy
from prism_jax.data.files import FilePath, as_path, extension, opened

EXTENSIONS = ".soc", ".soi", ".toc", ".toi", ".cat"
_MAX_VOTERS = 2**53

_ID = r"\s*+\d{1,18}\s*+"
_PLACE = rf"(?:{_ID}|\s*+\{{(?:{_ID}(?:,{_ID})*+|\s*+)\}}\s*+)"
_BALLOT = re.compile(rf"({_ID}):((?:{_PLACE}(?:,{_PLACE})*+)?)")
_PLACES, _IDS = re.compile(r"\{[^}]*\}|\d+"), re.compile(r"\d+")


def read_ballots(path: FilePath) -> Ballots:
    """A PrefLib file: .soc, .soi, .toc, .toi or .cat, gzipped or not.

    Items that a ballot leaves out are unacceptable. In a .cat file the categories are ranks,
    and the last of two or more means rejection.
    """
    path, header = as_path(path), dict[str, str]()
    with opened(path) as file:
        lines = list(_ballot_lines(file, header, path))
    n = _declared(header, "NUMBER ALTERNATIVES", checks.MAX_ARMS, path)
    if n is None:
        raise ValueError(f"{path} is not a PrefLib file: it has no line '# NUMBER ALTERNATIVES: n'")
    first = 0 if "ALTERNATIVE NAME 0" in header else 1
    kind = header.get("DATA TYPE", "").lower() or extension(path)[1:]
    categories = _declared(header, "NUMBER CATEGORIES", checks.MAX_ARMS, path)

    counts, sizes, items, places = [], [], array("i"), array("i")
    for number, line in lines:
        try:
            count, groups = _parse(line)
            listed = [item - first for group in groups for item in group]
            _check_items(listed, n, first, is_complete=kind in ("soc", "toc"))
            if kind == "cat" and len(groups) != (categories := categories or len(groups)):
                raise ValueError(f"expected {categories} categories; write {{}} for an empty one")
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}, in {line!r:.60}") from None
        counts.append(count)
        sizes.append(len(listed))
        items.extend(listed)
        ranked = groups if kind == "cat" else filter(None, groups)
        places.extend(place for place, group in enumerate(ranked, 1) for _ in group)
    _check_voters(sum(counts), header, path)

    dtype = np.min_scalar_type(max(places, default=0))
    what = f"{path}, with {len(counts):,} ballots over {n:,} items,"
    checks.fits_in_memory(what, 3 * len(counts) * n * dtype.itemsize, "use a part of it")
    ranks = np.zeros((len(counts), n), dtype)
    ranks[np.repeat(np.arange(len(counts)), sizes), items] = places
    labels = tuple(header.get(f"ALTERNATIVE NAME {i}") or str(i) for i in range(first, first + n))
    ballots = Ballots(labels, ranks, np.array(counts, np.int64))
    return ballots.top(max(categories - 1, 1)) if kind == "cat" and categories else ballots


def _ballot_lines(
    file: Iterable[str], header: dict[str, str], path: Path
) -> Iterator[tuple[int, str]]:
    """Numbered ballots; `header` is filled on the way. Text above the header is a title."""
    for number, line in enumerate(map(str.strip, file), 1):
        if line.startswith("#"):
            key, _, value = line[1:].partition(":")
            key, value = " ".join(key.upper().split()), tidy(value)
            if header.setdefault(key, value) != value and key.startswith(("NUMBER", "ALTERNATIVE")):
                raise ValueError(f"{path}, line {number}: {key} was already {header[key]!r:.60}")
        elif line and (header or _BALLOT.fullmatch(line)):
            yield number, line


def _declared(header: dict[str, str], key: str, limit: int, path: Path) -> int | None:
    if not (text := header.get(key)):
        return None
    if not (re.fullmatch(_ID, text) and 1 <= int(text) <= limit):
        raise ValueError(f"{path}: {key} must be a number from 1 to {limit:,}, not {text!r:.60}")
    return int(text)


def _parse(line: str) -> tuple[int, list[list[int]]]:
    if not (match := _BALLOT.fullmatch(line)):
        raise ValueError("expected a count and a ballot such as '5: 2,{1,3},4'")
    groups = [list(map(int, _IDS.findall(place))) for place in _PLACES.findall(match[2])]
    return int(match[1]), groups


def _check_items(listed: list[int], n: int, first: int, is_complete: bool) -> None:
    if listed and not 0 <= min(listed) <= max(listed) < n:
        raise ValueError(f"items must be from {first} to {n - 1 + first}")
    if len(set(listed)) < len(listed):
        raise ValueError("an item is listed twice")
    if is_complete and len(listed) < n:
        raise ValueError(f"a .soc or .toc ballot must rank all {n} items (.soi and .toi need not)")


def _check_voters(voters: int, header: dict[str, str], path: Path) -> None:
    declared = _declared(header, "NUMBER VOTERS", _MAX_VOTERS, path)
    if declared not in (None, voters):
        raise ValueError(
            f"{path} has ballots of {voters:,} voters but NUMBER VOTERS is {declared:,}; "
            "it may be cut short"
        )
    if not 1 <= voters <= _MAX_VOTERS:
        raise ValueError(f"{path} must have from 1 to 2^53 voters, not {voters:,}")
