"""Compute every part, save it, and draw it."""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import pandas as pd
from matplotlib.figure import Figure

from prism_jax import __version__
from prism_jax.core import checks
from prism_jax.core.tables import write_csv
from prism_jax.engine import arguments, platforms, workers
from prism_jax.reports.paper import assumptions, figure3, illustrations, table1, theorem4
from prism_jax.reports.paper.sizes import SIZES, Size


class Part(NamedTuple):
    compute: Callable[..., pd.DataFrame]
    draw: Callable[[pd.DataFrame], Figure] | None = None
    say: Callable[[pd.DataFrame], str] | None = None


PARTS = {
    "environments": Part(assumptions.environments),
    "figure1": Part(illustrations.figure1, illustrations.draw_figure1),
    "figure2": Part(illustrations.figure2, illustrations.draw_figure2),
    "table2": Part(illustrations.table2, illustrations.draw_table2),
    "lemmas": Part(assumptions.lemmas, say=assumptions.say_lemmas),
    "theorem4": Part(theorem4.compute, theorem4.draw, theorem4.say),
    "figure3_as_published": Part(figure3.as_published, figure3.draw),
    "figure3": Part(figure3.with_many_runs, figure3.draw, figure3.say),
    "table1": Part(table1.compute, table1.draw),
}
FORMAT_VERSION = 1
_ABOUT, _IMAGES = "paper.json", ("pdf", "png")
FILES = (
    _ABOUT,
    *(f"{name}.csv" for name in PARTS),
    *(f"{name}.{kind}" for name, part in PARTS.items() if part.draw for kind in _IMAGES),
)


@dataclass(frozen=True, eq=False, repr=False)
class Paper:
    """The `tables` behind each figure, by name, and `about` how they were made."""

    about: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    @classmethod
    def load(cls, folder: str | Path) -> "Paper":
        """The parts that were saved in `folder`, to look at or draw again."""
        folder = Path(folder).expanduser()
        about = json.loads((folder / _ABOUT).read_bytes())
        if not isinstance(about, dict) or about.get("format_version") != FORMAT_VERSION:
            raise ValueError(
                f"{folder / _ABOUT} is not in format {FORMAT_VERSION}; run paper again"
            )
        saved = (name for name in PARTS if name in about.get("parts", ()))
        return cls(about, {name: pd.read_csv(folder / f"{name}.csv") for name in saved})

    def figure(self, name: str) -> Figure:
        """Draw one part."""
        drawn = {
            name: part.draw for name, part in PARTS.items() if part.draw and name in self.tables
        }
        return drawn[checks.option("name", name, drawn)](self.tables[name])

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write each table as CSV and each figure as PDF and PNG."""
        self._write(_prepared(folder, overwrite), self.tables)

    def _write(self, folder: Path, names: Iterable[str]) -> None:
        for name in names:
            write_csv(self.tables[name], folder / f"{name}.csv")
        about = json.dumps(self.about | {"parts": list(self.tables)}, indent=2)
        (folder / _ABOUT).write_text(about + "\n", encoding="utf-8")
        for name in names:
            if PARTS[name].draw:
                figure = self.figure(name)
                for kind in _IMAGES:
                    figure.savefig(folder / f"{name}.{kind}", dpi=200)

    def __repr__(self) -> str:
        heading = "The PRISM paper at size {size}, seed {seed}, on {device}".format(**self.about)
        sections = [say(table) for name, table in self.tables.items() if (say := PARTS[name].say)]
        return "\n\n".join([heading, *sections])


def paper(
    out: str | Path | None = None,
    *,
    size: str | Size = "default",
    seed: int = 0,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Paper:
    """Reproduce the paper's figures and tables, saving each in `out` as soon as it is ready.

    On two cores `size` "quick" takes a minute or two and "default" under ten; "full" is for a GPU.
    """
    size = size if isinstance(size, Size) else SIZES[checks.option("size", size, SIZES)]
    seed = checks.seed(seed)
    arguments.check_progress(progress)
    folder = None if out is None else _prepared(out, overwrite)
    about = {
        "format_version": FORMAT_VERSION,
        "size": size.name,
        "seed": seed,
        "prism_jax_version": __version__,
        "jax_version": jax.__version__,
        "device": platforms.current_device().device_kind,
    }
    result = Paper(about, {})
    for number, (name, part) in enumerate(PARTS.items(), 1):
        if workers.shows_progress(progress):  # A line, since a notebook cannot nest bars.
            print(f"part {number} of {len(PARTS)}: {name}", file=sys.stderr)
        result.tables[name] = part.compute(size, seed=seed, progress=progress)
        if folder:
            result._write(folder, [name])
    return result


def _prepared(folder: str | Path, overwrite: bool) -> Path:
    folder = Path(folder).expanduser()
    for name in () if overwrite else FILES:
        if (folder / name).exists():
            raise ValueError(
                f"{folder / name} exists; choose another folder or pass overwrite=True"
            )
    folder.mkdir(parents=True, exist_ok=True)
    return folder
