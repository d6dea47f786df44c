"""One run as a pure function."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int
from numpy.typing import ArrayLike

from prism_jax.core import Environment, Learner, checks
from prism_jax.engine import arguments, platforms
from prism_jax.engine.inspection import inspect
from prism_jax.engine.platforms import Settings
from prism_jax.engine.rounds import Tile, holds_nan


class Rollout(NamedTuple):
    """One run. If the learner met a NaN or did not show k arms, it `failed` and regret is NaN."""

    t: Int[Array, "t"]
    regret: Float[Array, "t"]
    final_regret: Float[Array, ""]
    final_set: Bool[Array, "arm"]
    pulls: Int[Array, "arm"]
    failed: Bool[Array, ""]


def rollout(
    env: Environment, learner: Learner, key: Array, horizon: int, *, checkpoints: ArrayLike = 200
) -> Rollout:
    """Play one run. Use ``jax.jit`` and ``jax.vmap`` freely over `env`, `learner` and `key`.

    `horizon` and `checkpoints` are static. Checks of values are skipped for those that are traced.
    For many runs `simulate` is faster; it draws other random numbers.
    """
    env = arguments.environment(env)
    if env.instances is not None:
        raise ValueError(
            f"env is a batch of {env.instances:,} instances; jax.vmap rollout over it, "
            "or use simulate"
        )
    learner = arguments.learner_for(env, learner)
    if isinstance(horizon, jax.core.Tracer):
        raise TypeError("horizon must be static: close over it or name it in static_argnames")
    horizon = checks.integer("horizon", horizon, 1, checks.MAX_STEPS)
    stops = arguments.checkpoint_rounds(checkpoints, horizon).astype(np.int32)
    if not isinstance(key, jax.Array | np.ndarray):
        raise TypeError(f"key must be a JAX key such as jax.random.key(0), not {key!r}")
    settings = platforms.settings_for(platforms.current_device())
    seed, first = jax.random.bits(key, (2,), jnp.uint32), np.zeros(1, int)
    fields: tuple[Any, ...] = env, learner, {}, horizon, seed, first, first
    tile = Tile(*arguments.narrowed(fields))
    return _rollout(tile._replace(fingerprint=inspect(tile).fingerprint), stops, settings)


@partial(jax.jit, static_argnames="settings")
def _rollout(tile: Tile, stops: Array, settings: Settings) -> Rollout:
    def to_checkpoint(carry: Any, stop: Array) -> tuple[Any, Array]:
        state, done = carry
        state = tile.advance(state, done, stop, settings)
        return (state, stop), state.regret.high[0]

    (state, _), regret = lax.scan(to_checkpoint, (tile.start(), jnp.int32(0)), stops)
    failed = ((state.shown != tile.env.k) | holds_nan(state))[0]
    regret = jnp.where(failed, jnp.nan, regret)
    return Rollout(stops, regret, regret[-1], state.last_set[:, 0], state.pulls[:, 0], failed)
