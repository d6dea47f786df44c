"""Describe a sweep's result before any of it is computed."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from prism_jax.engine import dataset
from prism_jax.engine.dataset import Form, Layout
from prism_jax.studies.sweeping.cells import Cell, Survey
from prism_jax.studies.sweeping.grid import OWN_NAMES, Axis

_SIZES = {"n_arms": "n", "set_size": "k"}


def outline(dims: dict[str, Axis], survey: Survey, runs: int) -> xr.Dataset:
    """See `results`. A constant whose name is swept, such as the gap, is prefixed "env_"."""
    cells, models = list(dict.fromkeys(survey.cells.values())), list(survey.models.values())
    batches = {np.shape(model.constants["gap"]) for model in models}
    if len(batches) > 1:
        counts = sorted(str(shape[0]) if shape else "none" for shape in batches)
        raise ValueError(
            f"every cell must have the same number of instances, but some have {counts[0]} and "
            f"some {counts[1]}; sweep them apart"
        )
    (batch,) = batches
    instances = dict(zip(["instance"], map(np.arange, batch)))
    t = np.unique(np.concatenate(list({x.task.horizon: x.task.stops for x in cells}.values())))
    layout, labels = _widest(cells, len(t)), max((model.labels for model in models), key=len)
    if any(model.labels != labels[: len(model.labels)] for model in models):
        labels = tuple(map(str, range(len(labels))))
    n = layout["pulls"].sizes["arm"]
    coords: dict[str, Any] = {
        name: (dim, x) for dim in dims for name, x in dims[dim].coords.items()
    }
    for name in layout.keys() & {*coords, *OWN_NAMES}:
        raise ValueError(f"record cannot use the name {name!r}, which the sweep's result has")

    def table(over: list[str], values: dict[Any, Any], fill: Any, *more: str) -> tuple[Any, ...]:
        shape = [len(dims[dim].points) for dim in over] + [len(instances[dim]) for dim in more]
        array = np.full(shape, fill, object if fill == "" else None)
        for place, value in values.items():
            array[place] = value
        return [*over, *more], array

    variables = {"key": table([*dims], {at: cell.key for at, cell in survey.cells.items()}, "")}
    for name in models[0].constants:
        values = {at: model.constants[name] for at, model in survey.models.items()}
        variables["env_" * (name in coords) + name] = table(
            survey.env_dims, values, np.nan, *instances
        )
    for name, attribute in _SIZES.items():
        values = {at: model.attributes[attribute] for at, model in survey.models.items()}
        variables[name] = table(survey.env_dims, values, 0)
    if len({cell.task.method for cell in cells}) > 1:
        methods = {at: cell.task.method for at, cell in survey.cells.items()}
        variables["cell_method"] = table([*dims], methods, "")
    coords |= instances | {"run": pd.RangeIndex(runs), "t": t, "arm": np.arange(n)}
    coords["label"] = "arm", np.array(labels[:n], object)
    return xr.Dataset(variables, coords, _attributes(cells) | {"layout": json.dumps(layout)})


def _widest(cells: list[Cell], checkpoints: int) -> Layout:
    """Forms with room for every cell's. Those with gaps along t become floats, to hold NaN."""
    layouts, widest = list({id(cell.layout): cell.layout for cell in cells}.values()), {}
    for name in layouts[0]:
        forms = [layout[name] for layout in layouts]
        sizes = {}
        for i, axis in enumerate(zip(*(form.sizes.items() for form in forms), strict=True)):
            names, lengths = zip(*axis)
            sizes[names[0] if len(set(names)) == 1 else f"{name}_{i}"] = max(lengths)
        dtype = np.result_type(*(form.dtype for form in forms))
        if any(form.sizes.get("t", checkpoints) < checkpoints for form in forms):
            sizes["t"], dtype = checkpoints, np.result_type(dtype, np.float32)
        widest[name] = Form(sizes, dtype.name)
    return widest


def _attributes(cells: list[Cell]) -> dict[str, Any]:
    """As `simulate` has them. Numbers that differ between cells are left out."""
    found, learners = defaultdict(list), defaultdict(set)
    for cell in cells:
        task = cell.task
        settings = {"horizon": task.horizon, "seed": task.seed, "method": task.method}
        for name, value in (cell.model.attributes | settings).items():
            found[name].append(value)
        learners[task.name].add(repr(task.learner))
    attributes = dataset.provenance()
    for name, values in found.items():
        if isinstance(values[0], str):
            attributes[name] = dataset.joined(map(str, values))
        elif len(set(values)) == 1:
            attributes[name] = values[0]
    described = (texts.pop() if len(texts) == 1 else name for name, texts in learners.items())
    return attributes | {"learners": dataset.joined(described)}
