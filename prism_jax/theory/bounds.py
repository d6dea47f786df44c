"""The paper's bounds and rates. B is the largest reward, eps the gap and T the horizon.

Those that take many horizons or a batch return ``[instance, *horizon]``.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlog1py

from prism_jax.core import Environment, checks
from prism_jax.envs import ranked
from prism_jax.envs.independent import Independent
from prism_jax.theory import models
from prism_jax.theory.models import Floats, Ints
from prism_jax.theory.prism import check


def regret_bound(env: Environment, horizon: ArrayLike, alpha: float = 2.0) -> Any:
    """Theorem 3 with appendix D.4's constants: ``35 alpha B^2 k^3 n ln T / eps + 2``.

    It bounds Algorithm 1's mean regret under PRISM for alpha >= 2, and is refused otherwise.
    """
    return 35 * _covered(env, alpha) * env.k**3 * lower_bound_rate(env, horizon) + 2


def gap_free_rate(env: Environment, horizon: ArrayLike) -> Any:
    """Theorem 3's other form, ``B k^2 sqrt(n T ln T)``: a slope, as it has no constant."""
    rounds = _horizons(horizon)
    scale = models.checked(env).bound * env.k**2
    return np.multiply.outer(scale, np.sqrt(env.n * rounds * np.log(rounds)))


def lower_bound_rate(env: Environment, horizon: ArrayLike) -> Any:
    """Theorem 4's ``B^2 n ln T / eps``: a slope for the hardest instances, with no constant."""
    scale = models.checked(env).bound ** 2 * env.n / env.gap
    return np.multiply.outer(scale, np.log(_horizons(horizon)))


def lai_robbins(env: Environment) -> Any:
    """For independent arms, the least that any consistent learner's ``R(T) / ln T`` tends to.

    It is the sum of ``(mu_k - mu_i) / kl(mu_i, mu_k)`` over the arms below the k-th (Anantharam,
    Varaiya and Walrand, 1987). At a finite T, regret can be lower.
    """
    if not isinstance(models.checked(env), Independent):
        raise ValueError(f"the Lai-Robbins constant is for envs.independent, not {env!r}")
    if env.instances is not None:
        return np.array([lai_robbins(models.instance(env, i)) for i in range(env.instances)])
    means = models.form(env).means / env.bound
    kth = means[ranked.strongest(means, env.k)[-1]]
    if kth == 1:  # One miss tells a worse arm apart.
        return 0.0
    p = means[means < kth]
    kl = xlog1py(p, (p - kth) / kth) + xlog1py(1 - p, (kth - p) / (1 - kth))
    return float(env.bound * ((kth - p) / kl).sum())


def lemma7_bound(env: Environment, horizon: int, alpha: float = 2.0) -> Floats:
    """For l = 1 to k, a bound on ``t_l - t'_l``: the rounds off the best set while rho(t) is still
    at or above the mean of its l-th strongest arm.

    It is ``40 alpha B^2 l k n ln T / (Delta_l + eps)^2``, without Delta_l if that is under
    eps / 10. Delta_l is misprinted in the lemma; appendix D.4 has the sum of that arm's leads
    over the weaker best arms.
    """
    return allowed_mistakes(models.single(env), _exploration(env, horizon, alpha))


def lemma8_bound(
    env: Environment, horizon: int, alpha: float = 2.0, mistakes: ArrayLike | None = None
) -> Any:
    """Regret from ``mistakes[..., l] = t_l - t'_l``, which are by default Lemma 7's bounds:

    ``2 B sqrt(alpha k n m_k ln T) + sum of (Q_l - Q_k) m_l + n Q_k``.
    """
    exploration = _exploration(models.single(env), horizon, alpha)
    if mistakes is None:
        return allowed_regret(env, exploration, allowed_mistakes(env, exploration))
    counts = checks.numbers("mistakes", mistakes)
    if counts.shape[-1:] != (env.k,):
        raise ValueError(f"mistakes must end in an axis of k = {env.k}, not shape {counts.shape}")
    checks.each("mistakes", counts, counts >= 0, "non-negative")
    return allowed_regret(env, exploration, counts)


def best_arms(env: Environment) -> tuple[Ints, Floats]:
    """a_1 to a_k, the best set's arms by falling mean, and those means."""
    arms = np.array(check(env).best_set)
    means = env.q(arms)
    order = ranked.strongest(means, env.k)
    return arms[order], means[order]


def leads(q: Floats) -> Floats:
    """Delta_l, from the best arms' means in falling order."""
    return q * np.arange(len(q), 0, -1) - q[::-1].cumsum()[::-1]


def allowed_mistakes(env: Environment, exploration: float) -> Floats:
    """Lemma 7's formula, where `exploration` is alpha ln T, whether or not it applies."""
    lead, rank = leads(best_arms(env)[1]), np.arange(1, env.k + 1)
    margin = env.gap + np.where(lead >= env.gap / 10, lead, 0)
    return 40 * exploration * env.bound**2 * rank * env.k * env.n / margin**2


def allowed_regret(env: Environment, exploration: float, mistakes: Floats) -> Any:
    """Lemma 8's formula, likewise."""
    q = best_arms(env)[1]
    noise = 2 * env.bound * np.sqrt(exploration * env.k * env.n * mistakes[..., -1])
    return noise + mistakes @ (q - q[-1]) + env.n * q[-1]


def _covered(env: Environment, alpha: float) -> float:
    """`alpha`, if the paper's proof covers it and `env`."""
    alpha = checks.number("alpha", alpha, 2)
    if not (verdict := check(env)):
        raise ValueError(
            f"the paper's bounds assume PRISM, which fails on {env.name} by "
            f"{np.max(verdict.violation):.3g}; theory.check(env) shows where"
        )
    return alpha


def _exploration(env: Environment, horizon: int, alpha: float) -> float:
    return float(_covered(env, alpha) * np.log(checks.number("horizon", horizon, 1)))


def _horizons(horizon: ArrayLike) -> Floats:
    rounds = checks.numbers("horizon", horizon)
    checks.each("horizon", rounds, rounds >= 1, "at least 1")
    return rounds
