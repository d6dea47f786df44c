"""Environments and learners by name. A name can only pick from these lists, never run code."""

import inspect
import os
import runpy
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from prism_jax import envs, learners
from prism_jax.core import Environment, Learner
from prism_jax.core.checks import suggestion

_NOT_BY_NAME = "PAPER_NAMES", "paper", "from_function", "stack"
_PLUGIN = "prism_jax_plugin"  # No such module can be imported, so a cluster gets the code itself.


def read_plugins(paths: Iterable[str | os.PathLike[str]]) -> dict[str, Any]:
    """Run each Python file, and collect its learners, environments and own functions."""
    found = {}
    for path in paths:
        if not Path(path).is_file():
            raise ValueError(f"there is no plugin file at {path}")
        if (folder := str(Path(path).resolve().parent)) not in sys.path:
            sys.path.append(folder)  # So that it can import the files beside it.
        for name, thing in runpy.run_path(os.fspath(path), run_name=_PLUGIN).items():
            is_own = callable(thing) and getattr(thing, "__module__", None) == _PLUGIN
            if is_own or _is_learner(thing) or isinstance(thing, Environment | partial):
                found[name] = thing
    return found


def environment(
    name: str,
    parameters: Mapping[str, Any],
    swept: Collection[str] = (),
    own: Mapping[str, Any] = {},
) -> Callable[..., Environment]:
    """A function of the `swept` names. A name that both the paper and a constructor use is the
    paper's setting, unless one of the constructor's own parameters is given or swept.
    """
    builders = {n: getattr(envs, n) for n in envs.__all__ if n not in _NOT_BY_NAME}
    builders["fitted"] = _fitted
    for setting in envs.PAPER_NAMES:
        takes = inspect.signature(builders[setting]).parameters if setting in builders else ()
        given = {*parameters, *set(swept).intersection(takes)} - {"rewards", "bound"}
        if not (takes and given):
            builders[setting] = partial(envs.paper, setting)
    own = {key: thing for key, thing in own.items() if not _is_learner(thing)}
    return _bound("environment", name, builders, own, parameters, swept)


def learner(
    name: str,
    parameters: Mapping[str, Any],
    swept: Collection[str] = (),
    own: Mapping[str, Any] = {},
) -> Callable[..., Learner]:
    """A function of the `swept` names."""
    builders = {n: getattr(learners, n) for n in learners.__all__}
    # A function may be of either kind, so it hides none of ours.
    ours = {_plain(key) for key in builders}
    own = {key: x for key, x in own.items() if _is_learner(x) or _plain(key) not in ours}
    return _bound("learner", name, builders, own, parameters, swept)


def built(thing: Any) -> Any:
    """What `environment` or `learner` gives when nothing is swept."""
    return thing() if callable(thing) else thing


def find(kind: str, name: str, known: list[str]) -> str:
    """The last of `known` that differs from `name` only in case, hyphens and underscores."""
    names = {_plain(one): one for one in known}
    if _plain(name) not in names:
        raise ValueError(f"unknown {kind} {name!r}{suggestion(name, [*names.values()])}")
    return names[_plain(name)]


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def _is_learner(thing: Any) -> bool:
    return issubclass(thing if isinstance(thing, type) else type(thing), Learner)


def _fitted(
    path: str, k: int, model: str | None = None, outside_share: float | None = None, **reading: Any
) -> Environment:
    from prism_jax import data, fit  # Only here, since optax is slow to import.

    return fit.by_name(data.read(path, **reading), model, held_out=0).environment(k, outside_share)


def _bound(
    kind: str,
    name: str,
    ours: dict[str, Any],
    own: Mapping[str, Any],
    parameters: Mapping[str, Any],
    swept: Collection[str],
) -> Any:
    name = name if name in own else find(kind, name, [*ours, *own])
    thing = {**ours, **own}[name]
    signature = inspect.signature(thing) if callable(thing) else inspect.Signature()
    allowed = list(signature.parameters)
    try:
        signature.bind_partial(**parameters)  # An unknown key says more than a missing one.
        signature.bind(**dict.fromkeys({*swept} & {*allowed}) | dict(parameters))
    except TypeError as error:
        unknown = [key for key in [*parameters, *swept] if key not in allowed]
        hint = next(
            filter(
                None, (suggestion(key, [*allowed, "label"], otherwise=False) for key in unknown)
            ),
            "",
        )
        raise TypeError(
            f"{name} takes {', '.join(allowed) or 'no parameters'}: {error}{hint}"
        ) from None
    for key in parameters.keys() & set(swept):
        raise ValueError(f"{name}'s {key} is both set and swept; drop one of the two")
    return partial(thing, **parameters) if callable(thing) else thing
