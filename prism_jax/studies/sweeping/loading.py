"""Open stored results."""

import os
import warnings
from pathlib import Path

import xarray as xr

from prism_jax.studies.sweeping import storage
from prism_jax.studies.sweeping.results import Results


def load(path: str | os.PathLike[str]) -> xr.Dataset:
    """The latest sweep in a folder, finished or not; a warning names what is missing.

    `path` may also be an earlier sweep's file under ``sweeps/``, a saved Dataset, or the folder
    that `prism-jax run` wrote.
    """
    file = Path(path).expanduser()
    if file.is_dir():
        file = storage.Folder(file, writable=False).latest_outline() or file / "result.nc"
    if not file.is_file():
        raise ValueError(f"there is no stored result at {path}")
    is_outline = file.absolute().parent.name == storage.OUTLINES and file.match("[0-9]*.*.nc")
    if is_outline and not storage.is_intact(file, file.read_bytes()):
        raise ValueError(f"{file} is damaged; run the sweep again, which keeps its finished runs")
    try:
        data = xr.load_dataset(file, engine="h5netcdf")
    except OSError as error:
        raise ValueError(f"{file} is damaged or is not a NetCDF-4 file: {error}") from None
    storage.require_known_format(data.attrs, file)
    if not is_outline:
        if "final_regret" not in data:
            raise ValueError(f"{file} is not a whole result; for a sweep, open its folder")
        return data

    results = Results(data)
    storage.Folder(file.absolute().parents[1], writable=False).fill(results)
    if missing := sum(len(results.missing(key)) for key in results.places):
        shards = int(data.attrs["shards"])
        owners = ", ".join(f"{i}/{shards}" for i in results.missing_shards(shards))
        cause = f"shards {owners} are unfinished" if shards > 1 else "the sweep is unfinished"
        warnings.warn(f"{missing:,} runs are missing from {path}: {cause}", stacklevel=2)
    return results.dataset()
