"""A folder for a command's files, claimed before the work so that no result is lost."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

RESULT, FIGURE = "result.nc", "regret.png"
UNFINISHED = RESULT + ".partial"


@contextmanager
def claimed_folder(
    chosen: Path | None, name: str, overwrite: bool, files: Iterable[str] = (RESULT, FIGURE)
) -> Iterator[Path]:
    """A folder for `files`: `chosen`, or else the first unused of results/name, results/name-2, ...

    It holds an `UNFINISHED` file meanwhile, which keeps other processes out.
    """
    chosen = chosen and chosen.expanduser()  # A shell leaves the ~ in --out=~/x.
    is_new = chosen is None or not chosen.exists()
    folder = _unused_folder(name) if chosen is None else chosen
    if not is_new and not folder.is_dir():
        raise ValueError(f"--out must be a folder, but {folder} is a file")
    for taken in () if overwrite else (*files, UNFINISHED):
        if (folder / taken).exists():
            raise ValueError(f"{folder / taken} exists; choose another --out or pass --overwrite")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / UNFINISHED).touch(exist_ok=overwrite)
    try:
        yield folder
    finally:
        (folder / UNFINISHED).unlink(missing_ok=True)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _unused_folder(name: str) -> Path:
    Path("results").mkdir(exist_ok=True)
    for folder in _numbered(Path("results", name)):
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def free_file(path: Path, overwrite: bool) -> Path:
    """A file that may be written, checked before the work."""
    path = path.expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"{path} must name a file in a folder that exists")
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists; choose another name or pass --overwrite")
    return path


def unused_file(path: Path) -> Path:
    """The first unused of name.ext, name-2.ext, ..."""
    return next(candidate for candidate in _numbered(path) if not candidate.exists())


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
