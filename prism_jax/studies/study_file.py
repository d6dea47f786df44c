"""A sweep as a TOML file."""

import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from prism_jax.core.checks import suggestion
from prism_jax.studies import catalog
from prism_jax.studies.sweeping.sweeps import Study

_MAX_BYTES = 2**26


class _Part(BaseModel):
    """An environment or a learner; its other keys are parameters."""

    model_config = ConfigDict(extra="allow", strict=True)
    name: str
    label: str | None = None


class _File(BaseModel):
    """The file's structure. `Study` checks the numbers."""

    model_config = ConfigDict(extra="forbid", strict=True)
    environment: list[_Part]
    learners: list[_Part] = [_Part(name="UCB")]
    grid: dict[str, list[Any]] = {}
    cells: list[dict[str, Any]] = []
    horizon: Any = None
    runs: Any
    seed: Any = 0
    checkpoints: Any = 200
    record: str | list[str] = []
    method: str = "auto"
    out: str | None = None

    @field_validator("environment", "learners", mode="before")
    @classmethod
    def _as_tables(cls, value: Any) -> list[Any]:
        parts = value if isinstance(value, list) else [value]
        return [{"name": part} if isinstance(part, str) else part for part in parts]


def read_study(
    path: str | os.PathLike[str], plugins: Iterable[str | os.PathLike[str]] = ()
) -> tuple[Study, Path]:
    """The study in a file, and its `out` folder: by default results/ and the file's name.

    The Python files in `plugins` are run, and add their learners and environments.
    """
    path, own = Path(path), catalog.read_plugins(plugins)
    try:
        file = _parsed(path)
        if file.grid and file.cells:
            raise ValueError("give either grid or cells, not both")
        swept = ["horizon", *file.grid, *(name for cell in file.cells for name in cell)]

        def environment(part: _Part, swept: list[str]) -> Any:
            parameters = resolved(part.model_extra or {})
            return catalog.environment(part.name, parameters, swept, own)

        def learner(part: _Part) -> Any:
            return catalog.learner(part.name, resolved(part.model_extra or {}), swept, own)

        def resolved(settings: dict[str, Any]) -> dict[str, Any]:
            return {key: resolve(key, value) for key, value in settings.items()}

        def resolve(key: str, value: Any) -> Any:
            """TOML has no None, nested model or path."""
            if key == "env" and isinstance(value, str | dict):
                part = _Part.model_validate(_File._as_tables(value)[0])
                return catalog.built(environment(part, []))
            if key == "path" and isinstance(value, str):
                return str(path.parent / Path(value).expanduser())
            return None if value in ("none", "None") else value

        envs = _labelled("environment", file.environment, lambda part: environment(part, swept))
        grid = {key: [resolve(key, x) for x in values] for key, values in file.grid.items()}
        study = Study(
            envs if len(envs) > 1 or file.environment[0].label else envs.popitem()[1],
            [resolved(cell) for cell in file.cells] or grid,
            _labelled("learners", file.learners, learner),
            **file.model_dump(
                include={"horizon", "runs", "seed", "checkpoints", "record", "method"}
            ),
        )
    except ValidationError as error:
        raise ValueError(f"{path}: {_explained(error)}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from error
    return study, Path(file.out or Path("results", path.stem)).expanduser()


def _parsed(path: Path) -> _File:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(
            f"a study file can have 64 MiB, but this has {path.stat().st_size:,} bytes"
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"save it as UTF-8 text, which TOML requires ({error})") from None
    return _File.model_validate(tomllib.loads(text))


def _labelled(key: str, parts: list[_Part], build: Any) -> dict[str, Any]:
    """By `label`, else by name, with the parameters if the name repeats."""
    if not parts:
        raise ValueError(f"{key} is empty")
    names, found = [part.name for part in parts], {}
    for part in parts:
        settings = ", ".join(f"{k}={v}" for k, v in (part.model_extra or {}).items())
        is_clear = names.count(part.name) == 1 or not settings
        label = part.label or (part.name if is_clear else f"{part.name}({settings})")
        if label in found:
            raise ValueError(f"{key} lists {label} twice; give each its own label")
        found[label] = build(part)
    return found


def _explained(error: ValidationError) -> str:
    """The first fault, starting with unknown keys, since a misspelt key is also a missing one."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    where = ".".join(str(step) for step in fault["loc"] if not isinstance(step, int))
    if fault["type"] == "extra_forbidden":
        return f"unknown key {where!r}{suggestion(where, list(_File.model_fields))}"
    if fault["type"] != "missing":
        return f"{where} {fault['msg'].removeprefix('Input ')}, not {fault['input']!r:.60}"
    hint = "; it must come before the first [table]" * (where == "runs")
    return f"{where} is missing{hint}; the keys there are {', '.join(fault['input']) or 'none'}"
