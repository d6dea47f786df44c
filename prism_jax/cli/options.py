"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def number(text: str) -> int | float:
    """100000, 100_000 or 1e5; the library checks that it is whole."""
    try:
        return int(text)
    except ValueError:
        return float(text)


def count(meaning: str, *names: str) -> Any:
    return typer.Option(*names, parser=number, metavar="N", help=meaning)


Seed = Annotated[int, count("The same seed gives the same result.")]
Folder = Annotated[
    Path | None,
    typer.Option("--out", "-o", help="Folder for the files. By default a new one in results/."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(help="A Python file to run for its learners and environments. Repeatable."),
]
