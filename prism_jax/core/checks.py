"""Checks of users' arguments. Each error names the argument, its value and what is allowed."""

import difflib
import math
import reprlib
from collections.abc import Collection
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

MAX_ARMS = 100_000
MAX_STEPS = 2**31 - 1
MAX_TABLE_ENTRIES = 2**28
MAX_SEED = 2**64 - 1


class Impossible(ValueError):
    """Settings that are each fine but cannot go together. A sweep leaves their cell empty."""


def _scalar(name: str, value: Any) -> int | float:
    item = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(item, bool) or not isinstance(item, int | float):
        raise TypeError(f"{name} must be a single number, not {reprlib.repr(value)}")
    if isinstance(item, float) and not math.isfinite(item):
        raise ValueError(f"{name} must be finite, not {item}")
    return item


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """One finite number from `low` to `high`."""
    item = _scalar(name, value)
    if not low <= item <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {allowed}, not {item}")
    return float(item)


def integer(name: str, value: Any, low: int, high: int) -> int:
    """One whole number from `low` to `high`; 1e6 and NumPy integers count."""
    item = _scalar(name, value)
    if item != int(item):
        raise ValueError(f"{name} must be a whole number, not {item}")
    if not low <= item <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {int(item):,}")
    return int(item)


def sizes(n: Any, k: Any) -> tuple[int, int]:
    """The number of arms and the size of a set."""
    n = integer("n (the number of arms)", n, 1, MAX_ARMS)
    try:
        return n, integer(f"k (the arms shown, out of n = {n:,})", k, 1, n)
    except ValueError as error:
        raise (Impossible if k > n and k % 1 == 0 else ValueError)(*error.args) from None


def seed(value: Any) -> int:
    return integer("seed", value, 0, MAX_SEED)


def bound(value: Any) -> float:
    """The largest reward, within a range that keeps float32 sums and squares finite."""
    return number("bound", value, 1e-12, 1e12)


def option(name: str, value: Any, allowed: Collection[str]) -> str:
    """One of a few strings."""
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
    return value


def suggestion(name: str, known: list[str], otherwise: bool = True) -> str:
    """The end of a message about a misspelt name: the nearest, `otherwise` all that are known."""
    lowered = {one.lower(): one for one in known}
    for nearest in difflib.get_close_matches(name.lower(), lowered, n=1):
        return f"; did you mean {lowered[nearest]!r}?"
    return f"; choose from {', '.join(known)}" * otherwise


def numbers(name: str, value: Any, ndim: int | None = None) -> NDArray[np.float64]:
    """A float64 copy of an array of finite numbers."""
    try:
        array = np.asarray(value).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise TypeError(
            f"{name} must be a rectangular array of numbers, not {reprlib.repr(value)}"
        ) from None
    if ndim is not None and array.ndim != ndim:
        raise ValueError(f"{name} must be a {ndim}-D array, not one of shape {array.shape}")
    each(name, array, np.isfinite(array), "finite")
    return array


def precision(*values: Any) -> float:
    """The relative rounding error that arrays arrive with: float32's, if any of them is one."""
    types = [np.asarray(value).dtype for value in values]
    return float(max(np.finfo(kind).eps for kind in [np.dtype(float), *types] if kind.kind == "f"))


def each(name: str, array: NDArray[Any], good: NDArray[np.bool_], rule: str) -> None:
    """Name the first entry of `array` that is not `good`."""
    if not good.all():
        where = np.unravel_index(good.argmin(), good.shape)
        entry = f"{name}[{', '.join(map(str, where))}]" if where else name
        raise ValueError(f"{name} must be {rule}, but {entry} is {array[where]:.12g}")


def fits_in_memory(what: str, size: int, remedy: str) -> None:
    """Refuse `size` bytes before they are allocated."""
    free = psutil.virtual_memory().available
    if size > free:
        raise ValueError(
            f"{what} needs {size / 2**30:,.1f} GiB but {free / 2**30:,.1f} GiB is free; {remedy}"
        )
