"""Opening a user's file: UTF-8, gzipped or not, and within the size limit."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from prism_jax.core import checks

MAX_BYTES = 2**31
_BEST_RATIO = 1032  # Deflate cannot shrink anything further.

FilePath = str | os.PathLike[str]


def as_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must name a file, not a {type(path).__name__}")
    return Path(path).expanduser()


def sample(name: str) -> Path:
    """The synthetic "ballots", "choices" or "votes" that come with the package."""
    files = sorted(Path(__file__).with_name("samples").glob("synthetic-*"))
    paths = {path.stem.removeprefix("synthetic-"): path for path in files}
    return paths[checks.option("name", name, paths)]


def extension(path: Path) -> str:
    """In lower case, and looking past .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    """The file's text, with every kind of line end read as a newline."""
    is_packed = path.suffix.lower() == ".gz"
    try:
        if path.stat().st_size > MAX_BYTES or (is_packed and _unpacks_past_limit(path)):
            fault = " once unpacked, or else damaged" * is_packed
            raise ValueError(f"{path} is past the limit of 2 GiB{fault}; use a part of it")
        with (gzip.open if is_packed else open)(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} is not UTF-8 text; save it as UTF-8, or name it .gz if it is gzipped"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from None


def _unpacks_past_limit(path: Path) -> bool:
    """gzip's last four bytes hold the size, but they wrap at 4 GiB, so a count may be needed."""
    if path.stat().st_size * _BEST_RATIO <= MAX_BYTES:
        return False
    with path.open("rb") as packed:
        packed.seek(-4, os.SEEK_END)
        if int.from_bytes(packed.read(), "little") > MAX_BYTES:
            return True
    size = 0
    with gzip.open(path) as file:
        while size <= MAX_BYTES and (block := file.read(2**18)):
            size += len(block)
    return size > MAX_BYTES
