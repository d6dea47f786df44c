"""The arguments that `simulate` and `rollout` share, checked and made ready to trace."""

import math
import operator
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from prism_jax.core import Environment, Learner, checks

Tree = TypeVar("Tree")


def environment(env: Any) -> Environment:
    """The environment without its text, so that a new name or label compiles nothing."""
    if isinstance(env, Mapping):
        raise TypeError("env must be one environment; for several, use sweep(envs, {}, learner)")
    if not isinstance(env, Environment):
        raise TypeError(f'env must be an environment such as envs.paper("mnl"), not {env!r:.80}')
    return env._replace(name="", labels=())


def learner_for(env: Environment, learner: Any) -> Learner:
    """The learner, if it suits the environment's rewards."""
    if isinstance(learner, type) and issubclass(learner, Learner):
        raise TypeError(f"learner must be an instance: write {learner.__name__}(), with brackets")
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be a Learner such as learners.UCB(), not {learner!r:.80}")
    if reason := learner.objection(env):
        raise ValueError(f"{type(learner).__name__} {reason}")
    return learner


def by_name(learners: Any) -> dict[str, Any]:
    """Learners by name: a dict's own keys, else the class, with parameters if it repeats."""
    if isinstance(learners, Mapping):
        names, group = list(map(str, learners)), list(learners.values())
    else:
        group = list(learners) if isinstance(learners, list | tuple) else [learners]
        kinds = [getattr(x, "__name__", type(x).__name__) for x in map(_unwrapped, group)]
        uses = Counter(kinds)
        names = [kind if uses[kind] == 1 else repr(one) for kind, one in zip(kinds, group)]
    if not group:
        raise ValueError("learner must hold at least one learner, but is empty")
    name, count = max(Counter(names).items(), key=operator.itemgetter(1))
    if count > 1:
        raise ValueError(f"learner lists {name} {count} times; drop the copies or name them apart")
    return dict(zip(names, group))


def _unwrapped(learner: Any) -> Any:
    return learner.func if isinstance(learner, partial) else learner


def run_count(runs: Any) -> int:
    return checks.integer("runs", runs, 1, 2**31 - 1)


def check_progress(progress: Any) -> None:
    if progress not in (None, True, False):
        raise TypeError(f"progress must be True, False or None, not {progress!r}")


def checkpoint_rounds(checkpoints: Any, horizon: int) -> NDArray[np.int64]:
    """Rising rounds that end at the horizon: those given, or about that many of them.

    Half are evenly spaced and half geometrically, to suit linear and log axes alike.
    """
    if isinstance(checkpoints, range):  # Its length is known before it is spelt out.
        checks.fits_in_memory("checkpoints", 64 * len(checkpoints), "ask for fewer")
    if np.isscalar(checkpoints) or checkpoints is None:
        count = checks.integer("checkpoints", checkpoints, 1, checks.MAX_STEPS)
        checks.fits_in_memory("checkpoints", 64 * min(count, horizon), "ask for fewer")
        if count >= horizon:
            return np.arange(1, horizon + 1)
        half = math.ceil(count / 2)
        even = np.arange(1, half + 1) * horizon // half
        rounds = np.append(even, np.geomspace(1, horizon, count - half, endpoint=False).round())
    else:
        rounds = checks.numbers("checkpoints", checkpoints, ndim=1)
        is_round = (rounds >= 1) & (rounds <= horizon) & (rounds == rounds.round())
        checks.each("checkpoints", rounds, is_round, f"whole numbers from 1 to {horizon:,}")
    return np.union1d(rounds, horizon).astype(np.int64)


def narrowed(tree: Tree) -> Tree:
    """Every float as float32 and every signed integer as int32, even in JAX's 64-bit mode."""
    return jax.tree.map(lambda x: _cast(x, _narrow(x.dtype)), jax.tree.map(_array, tree))


def narrowed_shapes(tree: Tree) -> Tree:
    """The shapes and types of `narrowed`, with nothing copied."""
    arrays = jax.tree.map(_array, tree)
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, _narrow(x.dtype)), arrays)


def _cast(x: Any, dtype: Any) -> Any:
    return x if jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key) else x.astype(dtype)


def _array(leaf: Any) -> Any:
    return leaf if isinstance(leaf, jax.Array) else np.asarray(leaf)


def _narrow(dtype: Any) -> Any:
    if jnp.issubdtype(dtype, jnp.floating):
        return np.float32
    return np.int32 if jnp.issubdtype(dtype, jnp.signedinteger) else dtype
