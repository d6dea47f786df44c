"""The result of a simulation: its arrays, their names and their attributes."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import jax
import numpy as np
import xarray as xr

from prism_jax import __version__
from prism_jax.core import Environment, Sum, checks
from prism_jax.engine.task import Arrays, Task

FORMAT_VERSION = 1
_FINAL = "final_regret", "final_set", "ends_on_best", "pulls"
_COORDINATES = "learner", "instance", "run", "t", "arm", "label"
RESERVED = "regret", *_FINAL, "gap", "best_value", "bound", *_COORDINATES


class Form(NamedTuple):
    """One run's share of a variable."""

    sizes: dict[str, int]
    dtype: str


Layout = dict[str, Form]


def layout(reading: dict[str, Any], checkpoints: int, n: int) -> Layout:
    """Every variable that a run yields, given the shapes of one of its readings."""
    forms = {
        "final_set": Form({"arm": n}, "bool"),
        "ends_on_best": Form({}, "bool"),
        "pulls": Form({"arm": n}, "int64"),
    }
    for name, value in reading.items():
        if not isinstance(value, Sum | jax.ShapeDtypeStruct):
            raise TypeError(f"recorder {name!r} must read one array or Sum, not a {type(value)}")
        shape, dtype = (
            (value.high.shape, float) if isinstance(value, Sum) else (value.shape, value.dtype)
        )
        sizes = {"t": checkpoints}
        for size in shape:
            sizes["arm" if size == n and "arm" not in sizes else f"{name}_{len(sizes)}"] = size
        forms[name] = Form(sizes, np.dtype(dtype).name)
    return {"regret": forms["regret"], **forms}


def run_bytes(forms: Layout) -> int:
    """The size of one run's result, with its final regret and its number."""
    return 16 + sum(
        math.prod(x.sizes.values()) * np.dtype(x.dtype).itemsize for x in forms.values()
    )


def require_memory(forms: Layout, runs: int) -> None:
    checkpoints, n = forms["regret"].sizes["t"], forms["pulls"].sizes["arm"]
    checks.fits_in_memory(
        f"a result of {runs:,} runs, {checkpoints:,} checkpoints and {n:,} arms",
        runs * run_bytes(forms),
        "ask for fewer runs or checkpoints, or record less",
    )


def allocate(forms: Layout, *leading: int) -> Arrays:
    return {name: np.zeros((*leading, *x.sizes.values()), x.dtype) for name, x in forms.items()}


def constants(env: Environment) -> dict[str, Any]:
    """The variables that describe an environment, with an entry for each instance of a batch."""
    return {"gap": env.gap, "best_value": env.value, "bound": env.bound}


def joined(texts: Iterable[str]) -> str:
    """An attribute for several things that usually agree."""
    return "; ".join(dict.fromkeys(texts))


def provenance() -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "prism_jax_version": __version__,
        "jax_version": jax.__version__,
    }


def assemble(
    arrays: Arrays, forms: Layout, env: Environment, tasks: list[Task], compares: bool, device: str
) -> xr.Dataset:
    """Label ``arrays[name][task, lane, ...]``. A call that `compares` has a learner dimension."""
    instances = {} if env.instances is None else {"instance": np.arange(env.instances)}
    runs = arrays["pulls"].shape[1] // (env.instances or 1)
    names = np.array([task.name for task in tasks], object)
    axes: dict[str, Any] = {"learner": names} if compares else {}
    axes |= instances | {"run": np.arange(runs)}
    leading = [len(values) for values in axes.values()]
    variables = {
        name: ((*axes, *x.sizes), arrays[name].reshape(*leading, *x.sizes.values()))
        for name, x in forms.items()
    }
    final = tuple(axes), variables["regret"][1][..., -1].copy()
    labels, methods = np.array(env.labels, object), [task.method for task in tasks]
    return xr.Dataset(
        {"regret": variables["regret"], "final_regret": final, **variables}
        | {name: (tuple(instances), np.array(x, float)) for name, x in constants(env).items()},
        coords=axes | {"t": tasks[0].stops, "arm": np.arange(env.n), "label": ("arm", labels)},
        attrs=provenance()
        | {
            "environment": env.name,
            "n": env.n,
            "k": env.k,
            "rewards": env.rewards,
            "learners": "; ".join(repr(task.learner) for task in tasks),
            "horizon": tasks[0].horizon,
            "seed": tasks[0].seed,
            "method": "; ".join(methods) if len(set(methods)) > 1 else methods[0],
            "device": device,
        },
    )
