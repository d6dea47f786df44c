"""Environments and learners from text such as ``ucb:alpha=1``. Nothing in it is executed."""

import ast
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from prism_jax.core import Environment, Learner
from prism_jax.envs.utility_noise import distribution
from prism_jax.studies import catalog


def environment(spec: str, own: Mapping[str, Any] = {}) -> Environment:
    """A name from `catalog`, or from the user's `own`."""
    return catalog.built(catalog.environment(*_parse(spec), own=own))


def learner(spec: str, own: Mapping[str, Any] = {}) -> Learner:
    return catalog.built(catalog.learner(*_parse(spec), own=own))


def choice_model(spec: str) -> Callable[..., Any]:
    """A function in `fit` with its parameters; it still needs the log."""
    from prism_jax.fit import MODELS

    name, parameters = _parse(spec)
    name = catalog.find("model", name, [*MODELS])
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
