"""A result's runs as independent samples. With several instances, the instance is the unit.

Runs that a sweep has not `completed` are NaN here, and never pass unmentioned.
"""

import warnings

import numpy as np
import xarray as xr
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_UNITS = "instance", "run"


def require_result(data: object) -> None:
    if not isinstance(data, xr.Dataset) or "final_regret" not in data:
        raise TypeError(f"data must be a Dataset from simulate, not this {type(data).__name__}")
    if empty := [dim for dim, size in data.final_regret.sizes.items() if not size]:
        raise ValueError(f"data is empty along {empty[0]}; select at least one {empty[0]}")


def checked(data: xr.Dataset) -> xr.Dataset:
    """A result with a `learner` dimension. Warns if any cell has only some of its runs."""
    require_result(data)
    if absent := _lacking(data)[1]:
        message = f"{absent:,} runs of unfinished cells are missing; using the completed ones"
        warnings.warn(message, stacklevel=3)
    if stacked := [dim for dim in cell_dims(data) if data.get_index(dim).nlevels > 1]:
        data = data.unstack(stacked)
    data = data.assign_coords({dim: data[dim] for dim in cell_dims(data)})  # Label bare dimensions.
    if "learner" in data.dims:
        return data
    name = data.learner.item() if "learner" in data.coords else data.attrs.get("learners", ";")
    name = "learner" if ";" in name and "learner" not in data.coords else name  # It was dropped.
    return data.drop_vars("learner", errors="ignore").expand_dims(learner=[name])


def cell_dims(data: xr.Dataset) -> list[str]:
    """The dimensions that tell one cell from another."""
    return [str(dim) for dim in data.final_regret.dims if dim not in _UNITS]


def cell_labels(data: xr.Dataset) -> list[str]:
    """The coordinates along those dimensions."""
    along = ((dim, name) for dim in cell_dims(data) for name in map(str, data.coords))
    return [name for dim, name in along if data[name].dims == (dim,) and name != "cell"]


def by_run(data: xr.Dataset, name: str, *leading: str) -> Floats:
    """A variable as ``[*leading, instance, run, ...]``."""
    values = data[name].where(data.completed) if "completed" in data else data[name]
    values = values.expand_dims([dim for dim in _UNITS if dim not in values.dims])
    return np.asarray(values.transpose(*leading, *_UNITS, ...), float)


def independent(runs: Floats) -> Floats:
    """From ``[instance, run, ...]``: the runs that are there, or each instance's mean of them."""
    is_there = np.asarray(np.isfinite(runs).any(tuple(range(2, runs.ndim))))
    if len(runs) == 1:
        return runs[is_there]
    counts = is_there.sum(1).reshape(-1, *[1] * (runs.ndim - 2))
    sums = runs.sum(1, where=is_there.reshape(is_there.shape + counts.shape[1:]))
    return (sums / np.maximum(counts, 1))[is_there.any(1)]


def sample_counts(data: xr.Dataset) -> str:
    """The number of runs, and of instances if there are several, in words."""
    runs, instances = (data.sizes.get(dim, 1) for dim in ("run", "instance"))
    text = f"{runs:,} run{'s' * (runs != 1)}"
    text = f"{instances:,} instances, {text} each" if instances > 1 else text
    empty, absent = _lacking(data)
    notes = [f"{empty:,} empty cell{'s' * (empty > 1)}"] * bool(empty)
    notes += [f"{absent:,} missing in all"] * bool(absent)
    return f"{text} ({', '.join(notes)})" if notes else text


def _lacking(data: xr.Dataset) -> tuple[int, int]:
    """The cells with no runs, and the runs that the others lack."""
    done = data.final_regret.notnull() & (data.get("completed", 1) == 1)
    is_begun = done.any([dim for dim in _UNITS if dim in done.dims])
    return int((~is_begun).sum()), int((~done & is_begun).sum())
