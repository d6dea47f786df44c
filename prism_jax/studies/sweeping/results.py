"""The Dataset of a sweep, filled in piece by piece.

Its outline is a small Dataset with the coordinates, each cell's `key` ("" if it is impossible)
and the environments' constants. Stored, that is all `load` needs beside the pieces.
"""

import json
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from prism_jax.engine import dataset
from prism_jax.engine.dataset import Form, Layout
from prism_jax.engine.task import Arrays

_SHARD_BLOCK = 64  # Runs are dealt to shards this many at a time, which fills a CPU's tile.


class Piece(NamedTuple):
    """Finished runs of one cell: ``arrays[name][lane, ...]`` at checkpoints `t`."""

    instance: NDArray[np.int32]
    run: NDArray[np.int32]
    t: NDArray[np.int64]
    arrays: Arrays
    device: str


def layout_of(outline: xr.Dataset) -> Layout:
    return {name: Form(*form) for name, form in json.loads(outline.attrs["layout"]).items()}


class Results:
    """Arrays ``[place, lane, ...]``, where several places may share one cell's key."""

    def __init__(self, outline: xr.Dataset) -> None:
        self._outline, self.layout = outline, layout_of(outline)
        self.runs, self._t = outline.sizes["run"], outline.t.values
        self._lanes = self.runs * outline.sizes.get("instance", 1)
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, key in enumerate(outline.key.values.ravel()):
            if key:
                self.places[key].append(place)
        self._order = {key: i for i, key in enumerate(self.places)}
        leading = outline.key.size, self._lanes
        dataset.require_memory(self.layout, math.prod(leading))
        self._arrays = dataset.allocate(
            self.layout | {"final_regret": Form({}, "float64")}, *leading
        )
        for array in self._arrays.values():
            if array.dtype.kind == "f":
                array.fill(np.nan)
        self._completed = np.zeros(leading, bool)
        self._devices: set[str] = set()

    def put(self, key: str, piece: Piece) -> None:
        """Take in a piece, less any runs past those asked for."""
        wanted = _span(np.flatnonzero(piece.run < self.runs))
        lanes = _span(piece.instance[wanted].astype(np.int64) * self.runs + piece.run[wanted])
        columns = _span(self._t.searchsorted(piece.t))
        is_scattered = not (isinstance(lanes, slice) or isinstance(columns, slice))
        both = np.ix_(lanes, columns) if is_scattered else (lanes, columns)
        for place in self.places[key]:
            for name, value in piece.arrays.items():
                where = both if "t" in self.layout[name].sizes else (lanes,)
                rest = map(slice, value.shape[len(where) :])
                self._arrays[name][place][(*where, *rest)] = value[wanted]
            self._arrays["final_regret"][place, lanes] = piece.arrays["regret"][wanted, -1]
            self._completed[place, lanes] = True
        self._devices.add(piece.device)

    def missing(self, key: str, shard: tuple[int, int] = (0, 1)) -> NDArray[np.int64]:
        """The lanes of a cell that are not there, and that fall to this shard."""
        lanes = np.flatnonzero(~self._completed[self.places[key][0]])
        return lanes[self._shard_of(key, lanes, shard[1]) == shard[0]]

    def missing_shards(self, shards: int) -> list[int]:
        owners = (self._shard_of(key, self.missing(key), shards) for key in self.places)
        return sorted(set().union(*(np.unique(x).tolist() for x in owners)))

    def _shard_of(self, key: str, lanes: NDArray[np.int64], shards: int) -> NDArray[np.int64]:
        block = min(max(self._lanes * len(self.places) // shards, 1), _SHARD_BLOCK)
        blocks = self._order[key] * math.ceil(self._lanes / block) + lanes // block
        # Each round of dealing starts one shard on, or a shard could get all the long horizons.
        return (blocks + blocks // shards) % shards

    def dataset(self) -> xr.Dataset:
        """Runs that are not `completed` hold NaN, which turns counts and flags into floats."""
        outline = self._outline
        dims = [*outline.key.dims, *(dim for dim in ("instance", "run") if dim in outline.dims)]
        leading = [outline.sizes[dim] for dim in dims]
        variables: dict[str, Any] = {}
        for name in dict.fromkeys(["regret", "final_regret", *self._arrays]):
            array, tail = self._arrays[name], self.layout[name].sizes if name in self.layout else {}
            if array.dtype.kind != "f" and not self._completed.all():
                array = array.astype(np.result_type(array, np.float32))
                array[~self._completed] = np.nan
            variables[name] = (*dims, *tail), array.reshape((*leading, *tail.values()))
        variables["completed"] = dims, self._completed.reshape(leading)
        attrs = {k: v for k, v in outline.attrs.items() if k not in ("layout", "shards")}
        attrs["device"] = dataset.joined(sorted(self._devices))
        constants = {name: x.variable for name, x in outline.data_vars.items() if name != "key"}
        return xr.Dataset(variables | constants, outline.coords, attrs)


def _span(rising: NDArray[Any]) -> Any:
    """Indices, as a slice if they are consecutive, which copies several times faster."""
    is_span = len(rising) and (np.diff(rising) == 1).all()
    return slice(rising[0], rising[-1] + 1) if is_span else rising
