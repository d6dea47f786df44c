"""What tracing one round reveals about a tile, before anything compiles."""

import hashlib
import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import Literal

from prism_jax.core import Pytree
from prism_jax.engine.jaxprs import nested, primitives
from prism_jax.engine.rounds import Tile

CALLS_PYTHON = "+callback"  # Ends the fingerprint of a computation that tracing cannot see all of.
_RUNS = 61  # An unusual size, so that the run axis can be told from the others.


class Inspection(NamedTuple):
    """`fingerprint` changes with the computation; `reading` has a reading's shapes for one run."""

    fingerprint: str
    bytes_per_run: int
    reading: dict[str, Any]


Traces = dict[Hashable, Inspection]
_traces: ContextVar[Traces] = ContextVar("traces")


def inspect(tile: Tile) -> Inspection:
    """Trace the tile's start and one round, raising whatever they raise.

    A user's code may read a global that has changed since it was last compiled, so it is traced
    afresh each time. The library's own cannot.
    """
    lanes = np.zeros(_RUNS, np.int32)
    variant = None if tile.variant is None else lanes
    tile = tile._replace(instance=lanes, run=lanes, row=lanes, variant=variant)
    leaves, structure = jax.tree.flatten(tile)
    shapes = tuple(jax.ShapeDtypeStruct(np.shape(x), x.dtype) for x in leaves)
    form, traces = (structure, shapes, jax.config.read("jax_enable_x64")), _traces.get({})
    if form not in traces:
        traces[form] = (_cached if is_ours(structure) else _inspect)(*form)
    return traces[form]


@contextmanager
def reusing(traces: Traces) -> Iterator[None]:
    """Trace each form of tile once, keeping it in `traces`, which should last for one call."""
    token = _traces.set(traces)
    try:
        yield
    finally:
        _traces.reset(token)


def is_ours(structure: Any) -> bool:
    """Whether a pytree's structure holds no class of the user's."""
    kind, _ = structure.node_data() or (object, None)
    is_foreign = issubclass(kind, Pytree) and not kind.__module__.startswith("prism_jax.")
    return not is_foreign and all(map(is_ours, structure.children()))


def form_of(tree: Any) -> tuple[Any, Hashable]:
    """Equal for pytrees that differ only in their numbers."""
    leaves, structure = jax.tree.flatten(tree)
    return structure, tuple(
        (np.shape(x), getattr(x, "dtype", None) or np.result_type(x)) for x in leaves
    )


def size_of(tree: Any) -> int:
    """The bytes in a pytree of arrays."""
    return sum(math.prod(x.shape) * x.dtype.itemsize for x in jax.tree.leaves(tree))


def _inspect(structure: Any, shapes: Any, _x64: bool) -> Inspection:
    def one_round(tile: Tile, t: Any) -> Any:
        state = tile.player(None)(tile.start(), t)
        return state, tile.read(state)

    tile = jax.tree.unflatten(structure, shapes)
    traced, (state, reading) = jax.make_jaxpr(one_round, return_shape=True)(tile, np.int32(1))
    digest, largest = hashlib.sha256(str(traced).encode()), 0
    for jaxpr, constants in nested(traced):
        literals = [x.val for e in jaxpr.eqns for x in e.invars if isinstance(x, Literal)]
        for value in *constants, *literals:
            digest.update(content(value))
        arrays: list[Any] = [x.aval for equation in jaxpr.eqns for x in equation.outvars]
        largest = max([largest, *(size_of(x) for x in arrays if _RUNS in getattr(x, "shape", ()))])
    # Room for old and new states, and for several scratch arrays as large as the largest.
    scratch = (3 * size_of(state) + 6 * largest) // _RUNS
    one_run = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape[:-1], x.dtype), reading)
    calls_python = bool(primitives(traced) & {"pure_callback", "io_callback"})
    return Inspection(digest.hexdigest() + CALLS_PYTHON * calls_python, scratch, one_run)


_cached = lru_cache(maxsize=256)(_inspect)


def content(value: Any) -> bytes:
    """The bytes of an array, a number or a key."""
    if isinstance(value, jax.core.Tracer):  # Captured from the caller's own trace.
        return str(id(value)).encode()
    is_key = jax.dtypes.issubdtype(getattr(value, "dtype", float), jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(value) if is_key else value).tobytes()
