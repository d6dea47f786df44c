"""Environments and learners from text such as ``ucb:alpha=1``. Nothing in it is executed."""

import ast
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from prism_jax import envs, learners
from prism_jax.core import Environment, Learner
from prism_jax.envs.utility_noise import distribution

_NOT_FROM_TEXT = "PAPER_NAMES", "paper", "from_function", "stack"


def environment(spec: str) -> Environment:
    """A bare name is the paper's setting; with parameters it is the constructor in `envs`."""
    name, parameters = _parse(spec)
    builders = {n: getattr(envs, n) for n in envs.__all__ if n not in _NOT_FROM_TEXT}
    builders["fitted"] = _fitted
    name = _find("environment", name, [*dict.fromkeys([*envs.PAPER_NAMES, *builders])])
    if name in envs.PAPER_NAMES and (
        name not in builders or set(parameters) <= {"rewards", "bound"}
    ):
        return _call(name, partial(envs.paper, name), parameters)
    return _call(name, builders[name], parameters)


def _fitted(
    path: str, k: int, model: str | None = None, outside_share: float | None = None, **reading: Any
) -> Environment:
    from prism_jax import data, fit  # Only here, since optax is slow to import.

    return fit.by_name(data.read(path, **reading), model, held_out=0).environment(k, outside_share)


def learner(spec: str) -> Learner:
    """Any learner that `learners` exports."""
    name, parameters = _parse(spec)
    name = _find("learner", name, learners.__all__)
    return _call(name, getattr(learners, name), parameters)


def choice_model(spec: str) -> Callable[..., Any]:
    """A function in `fit` with its parameters; it still needs the log."""
    from prism_jax.fit import MODELS

    name, parameters = _parse(spec)
    name = _find("model", name, [*MODELS])
    allowed = set(inspect.signature(MODELS[name]).parameters) - {"log", "held_out", "seed"}
    if unknown := set(parameters) - allowed:
        raise TypeError(f"{name} takes {', '.join(sorted(allowed))}, not {unknown.pop()}")
    return partial(MODELS[name], **parameters)


def _parse(spec: str) -> tuple[str, dict[str, Any]]:
    name, _, text = spec.partition(":")
    call = None
    with suppress(SyntaxError):
        call = ast.parse(f"f({text})", mode="eval").body
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
        parameters = {str(pair.arg): _value(pair.arg, pair.value) for pair in call.keywords}
        if len(parameters) == len(call.keywords):
            return name, parameters
    raise ValueError(f"cannot read {spec!r}; write name:key=value,key=value with each key once")


def _value(key: str | None, node: ast.expr) -> Any:
    """A literal or a bare word; also ``env=flat_gap(n=5, ...)`` and ``noise=t(3)``."""
    match key, node:
        case "env", ast.Name(name):
            return environment(name)
        case "env", ast.Call(ast.Name(name), args, keywords):
            return environment(f"{name}:{','.join(map(ast.unparse, [*args, *keywords]))}")
        case "noise", ast.Call(ast.Name(name), args, keywords):
            parameters = {str(pair.arg): _value(None, pair.value) for pair in keywords}
            return distribution(name, *(_value(None, arg) for arg in args), **parameters)
        case _, ast.Name(word):
            return {"none": None, "true": True, "false": False}.get(word, word)
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(
            f"cannot read {ast.unparse(node)}; write a number, a list or a word"
        ) from None


def _find(kind: str, name: str, known: list[str]) -> str:
    def plain(text: str) -> str:
        return text.lower().replace("-", "").replace("_", "")

    for candidate in known:
        if plain(candidate) == plain(name):
            return candidate
    raise ValueError(f"unknown {kind} {name!r}; choose from {', '.join(known)}")


def _call(name: str, build: Callable[..., Any], parameters: Mapping[str, Any]) -> Any:
    signature = inspect.signature(build)
    try:
        signature.bind_partial(**parameters)  # An unknown key says more than a missing one.
        signature.bind(**parameters)
    except TypeError as error:
        allowed = ", ".join(signature.parameters) or "no parameters"
        raise TypeError(f"{name} takes {allowed}: {error}") from None
    return build(**parameters)
