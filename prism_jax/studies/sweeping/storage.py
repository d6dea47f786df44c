"""A sweep's folder: NetCDF files that appear whole or not at all, and are never changed.

    sweeps/NUMBER.SUM.nc   the outline of each sweep run here; the highest is the latest
    pieces/CELL.SUM.nc     finished runs of the cell with that key
    states/TILE.SUM.nc     runs in progress

SUM is the file's own checksum. So damage shows before the file is parsed, and processes that
share a folder need no locks: a name can only ever hold one content.
"""

import hashlib
import io
import os
import time
import uuid
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
import xarray as xr

from prism_jax.engine import dataset
from prism_jax.engine.task import Arrays, Progress
from prism_jax.studies.sweeping.results import Piece, Results

OUTLINES, PIECES, STATES = "sweeps", "pieces", "states"
_ABANDONED_SECONDS = 3600  # An unfinished file this old has lost its writer.


class Folder:
    """Files that were there when it was opened, and those written through it since."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path, self._writable = path, writable
        self._files: dict[tuple[str, str], list[Path]] = defaultdict(list)
        if path.is_file():
            raise ValueError(f"out must be a folder, but {path} is a file")
        for kind in OUTLINES, PIECES, STATES:
            if writable:
                (path / kind).mkdir(parents=True, exist_ok=True)
                _tidy(path / kind)
            for file in sorted((path / kind).glob("[0-9a-f]*.*.nc")):
                self._files[kind, file.name.split(".")[0]].append(file)

    def latest_outline(self) -> Path | None:
        files = (x for (kind, _), group in self._files.items() if kind == OUTLINES for x in group)
        return max(files, default=None)

    def save_outline(self, outline: xr.Dataset) -> None:
        """Make it the latest, keeping earlier ones so that their results still open."""
        with TemporaryDirectory() as scratch:  # Beside a Dask client, xarray needs a real file.
            outline.to_netcdf(file := Path(scratch, "outline.nc"), engine="h5netcdf")
            content, latest = file.read_bytes(), self.latest_outline()
        number, checksum = latest.name.split(".")[:2] if latest else ("0", "")
        self._write(OUTLINES, f"{int(number) + (checksum != _checksum(content)):06}", content)

    def save_piece(self, key: str, piece: Piece, layout: dataset.Layout) -> None:
        arrays: Arrays = {"instance": piece.instance, "run": piece.run, "t": piece.t}
        self._write(PIECES, key, _encode(arrays | piece.arrays, layout, {"device": piece.device}))

    def fill(self, results: Results) -> None:
        """Put every stored piece of its cells into `results`."""
        for key in results.places:
            for arrays, attributes in self._read(PIECES, key):
                instance, run, t = map(arrays.pop, ("instance", "run", "t"))
                results.put(key, Piece(instance, run, t, arrays, attributes["device"]))

    def save_state(self, key: str, progress: Progress, layout: dataset.Layout) -> None:
        arrays = progress.arrays | {"packed-state": progress.state}
        content = _encode(arrays, layout, {"played": str(progress.played)})  # It may pass 2^63.
        self.drop_state(key, keep=self._write(STATES, key, content))

    def state(self, key: str) -> Progress | None:
        """The furthest saved progress of a tile."""
        found = (
            Progress(arrays, int(attributes["played"]), arrays.pop("packed-state"))
            for arrays, attributes in self._read(STATES, key)
        )
        return max(found, key=lambda progress: progress.played, default=None)

    def has_state(self, key: str) -> bool:
        return (STATES, key) in self._files

    def drop_state(self, key: str, keep: Path | None = None) -> None:
        for file in set(self._files.pop((STATES, key), ())) - {keep}:
            file.unlink(missing_ok=True)
        if keep:
            self._files[STATES, key] = [keep]

    def _write(self, kind: str, key: str, content: bytes) -> Path:
        path = self.path / kind / f"{key}.{_checksum(content)}.nc"
        unfinished = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            with unfinished.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        except OSError as error:
            reason = f"{error.strerror}: cannot save to {self.path}; the same call will carry on"
            raise OSError(error.errno, reason) from error
        finally:
            unfinished.unlink(missing_ok=True)
        return path

    def _read(self, kind: str, key: str) -> Iterator[tuple[Arrays, dict[str, Any]]]:
        for path in self._files.get((kind, key), ()):
            with suppress(FileNotFoundError):  # Another process has moved on from it.
                content = path.read_bytes()
                if is_intact(path, content):
                    yield _decode(content, path)
                    continue
                fate = "will be computed again" if self._writable else "count as missing"
                warnings.warn(f"{path} is damaged; its runs {fate}", stacklevel=2)
                if self._writable:
                    path.replace(path.with_suffix(".damaged"))


def is_intact(path: Path, content: bytes) -> bool:
    return path.name.split(".")[1].startswith(_checksum(content))


def require_known_format(attributes: Mapping[Any, Any], path: Path) -> None:
    version = attributes.get("format_version")
    if not isinstance(version, int | np.integer):
        raise ValueError(f"{path} is not a result from prism_jax: it has no format_version")
    if version > dataset.FORMAT_VERSION:
        raise ValueError(f"{path} has format version {version}; upgrade prism_jax to open it")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _tidy(folder: Path) -> None:
    for file in folder.glob("[0-9a-f]" * 32 + ".partial"):
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > _ABANDONED_SECONDS:
                file.unlink()


def _encode(arrays: Arrays, layout: dataset.Layout, attributes: dict[str, str]) -> bytes:
    """NetCDF-4 through h5py, which takes a tenth of xarray's time on files this small."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs.update(dataset.provenance() | attributes)
        scales = {}
        for name, array in arrays.items():
            is_flag = array.dtype == bool
            variable = file.create_dataset(name, data=array.view(np.int8) if is_flag else array)
            if is_flag:
                variable.attrs["dtype"] = "bool"
            if name in ("t", "packed-state"):
                variable.make_scale(name)
                scales[name] = variable
                continue
            dims = ["lane", *(layout[name].sizes if name in layout else ())]
            for axis, dim, size in zip(variable.dims, dims, array.shape):
                if dim not in scales:
                    scales[dim] = file.create_dataset(dim, data=np.arange(size))
                    scales[dim].make_scale(dim)
                axis.attach_scale(scales[dim])
        file.attrs["variables"] = " ".join(arrays)
    return buffer.getvalue()


def _decode(content: bytes, path: Path) -> tuple[Arrays, dict[str, Any]]:
    with h5py.File(io.BytesIO(content)) as file:
        attributes = dict(file.attrs)
        require_known_format(attributes, path)
        variables = {name: file[name] for name in attributes["variables"].split()}
        arrays = {
            k: x[()].view(bool) if "dtype" in x.attrs else x[()] for k, x in variables.items()
        }
    return arrays, attributes
