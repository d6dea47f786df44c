"""Maximum likelihood by optax's L-BFGS. Callers enter 64-bit mode."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Likelihood = Callable[[Array, Any], Array]

TOLERANCE, MAX_STEPS = 1e-4, 5_000
PENALTY = 1e-4  # Keeps estimates finite, at about 0.001 of log-likelihood for each that is not.


class Optimum(NamedTuple):
    parameters: Floats
    steps: int
    converged: bool


def information(wins: Floats, rounds: Floats) -> Floats:
    """About 1 / variance, for the logit of something that won `wins` of `rounds`."""
    return 1 + wins * (1 - wins / rounds.clip(1))


def maximize(
    likelihood: Likelihood, data: Any, start: Floats, precision: Floats, penalty: Any
) -> Optimum:
    """Climb ``likelihood(x, data) - sum(penalty * x**2) / 2`` from `start`.

    Each parameter is measured in its rough standard error, ``precision ** -0.5``, which evens
    out the curvature. The climb has converged when no slope in those units exceeds `TOLERANCE`.
    """
    scale, penalty = (precision + penalty) ** -0.5, np.full(len(start), penalty, float)
    problem = jax.device_put((data, scale, penalty))
    position = jnp.asarray(start / scale)
    state = _begin(position)
    for step in range(1, MAX_STEPS + 1):
        position, state, slope = _step(likelihood, position, state, problem)
        if converged := bool(slope <= TOLERANCE):
            return Optimum(np.asarray(position) * scale, step, converged)
    return Optimum(np.asarray(position) * scale, MAX_STEPS, converged)


@jax.jit
def _begin(position: Array) -> Any:
    """Without weak types, which the first step would drop and so compile twice."""
    return jax.tree.map(lambda x: jnp.asarray(x, x.dtype), optax.lbfgs().init(position))


@partial(jax.jit, static_argnums=0)
def _step(likelihood: Likelihood, position: Array, state: Any, problem: Any) -> Any:
    data, scale, penalty = problem

    def loss(position: Array) -> Array:
        x = position * scale
        return (penalty * x**2).sum() / 2 - likelihood(x, data)

    value, slope = optax.value_and_grad_from_state(loss)(position, state=state)
    move, state = optax.lbfgs().update(
        slope, state, position, value=value, grad=slope, value_fn=loss
    )
    return position + move, state, abs(optax.tree.get(state, "grad")).max()
