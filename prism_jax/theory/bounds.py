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
from prism_jax.theory.prism import Check, check


def regret_bound(env: Environment, horizon: ArrayLike, alpha: float = 2.0) -> Any:
    """Theorem 3 with appendix D.4's constants: ``35 alpha B^2 k^3 n ln T / eps + 2``.

    It bounds Algorithm 1's mean regret under PRISM for alpha >= 2, and is refused otherwise.
    """
    alpha = checks.number("alpha", alpha, 2)
    return _over_gap(_covered(env).env, horizon, 35 * alpha * env.k**3) + 2


def gap_free_rate(env: Environment, horizon: ArrayLike) -> Any:
    """Theorem 3's other form, ``B k^2 sqrt(n T ln T)``: a slope, as it has no constant."""
    rounds = _horizons(horizon)
    scale = models.checked(env).bound * env.k**2
    return np.multiply.outer(scale, np.sqrt(env.n * rounds * np.log(rounds)))


def lower_bound_rate(env: Environment, horizon: ArrayLike) -> Any:
    """Theorem 4's ``B^2 n ln T / eps``: a slope for the hardest instances, with no constant."""
    return _over_gap(models.checked(env), horizon, 1)


def lai_robbins(env: Environment) -> Any:
    """For independent arms, the least that any consistent learner's ``R(T) / ln T`` tends to.

    It is the sum of ``(mu_k - mu_i) / kl(mu_i, mu_k)`` over the arms below the k-th (Anantharam,
    Varaiya and Walrand, 1987). At a finite T, regret can be lower.
    """
    if not isinstance(models.checked(env), Independent):
        raise ValueError(f"the Lai-Robbins constant is for envs.independent, not {env!r}")
    if env.instances is not None:
        return np.array([lai_robbins(models.instance(env, i)) for i in range(env.instances)])
    means = models.form(env).means
    kth = means[ranked.strongest(means, env.k)[-1]]
    if kth == env.bound:  # One miss tells a worse arm apart.
        return 0.0
    lead = kth - means[means < kth]
    kl_per_lead = _divergence(-lead / kth) + _divergence(lead / (env.bound - kth))
    return float((env.bound / kl_per_lead).sum())


def lemma7_bound(env: Environment, horizon: int, alpha: float = 2.0) -> Floats:
    """For l = 1 to k, a bound on ``t_l - t'_l``: the rounds off the best set while rho(t) is still
    at or above the mean of its l-th strongest arm.

    It is ``40 alpha B^2 l k n ln T / (Delta_l + eps)^2``, without Delta_l if that is under
    eps / 10. Delta_l is misprinted in the lemma; appendix D.4 has the sum of that arm's leads
    over the weaker best arms. Here eps is the lead over every other set, so 0 if best sets tie.
    """
    exploration = _exploration(horizon, alpha)
    return allowed_mistakes(_covered(models.single(env)), exploration)


def lemma8_bound(
    env: Environment, horizon: int, alpha: float = 2.0, mistakes: ArrayLike | None = None
) -> Any:
    """Regret from ``mistakes[..., l] = t_l - t'_l``, which are by default Lemma 7's bounds:

    ``2 B sqrt(alpha k n m_k ln T) + sum of (Q_l - Q_k) m_l + n Q_k``.
    """
    exploration, verdict = _exploration(horizon, alpha), _covered(models.single(env))
    if mistakes is None:
        return allowed_regret(verdict, exploration, allowed_mistakes(verdict, exploration))
    counts = checks.numbers("mistakes", mistakes)
    if counts.shape[-1:] != (env.k,):
        raise ValueError(f"mistakes must end in an axis of k = {env.k}, not shape {counts.shape}")
    checks.each("mistakes", counts, counts >= 0, "non-negative")
    return allowed_regret(verdict, exploration, counts)


def best_arms(verdict: Check) -> tuple[Ints, Floats]:
    """a_1 to a_k, the best set's arms by falling mean, and those means."""
    env, arms = verdict.env, np.array(verdict.best_set)
    means = env.q(arms)
    order = ranked.strongest(means, env.k)
    return arms[order], means[order]


def leads(q: Floats) -> Floats:
    """Delta_l, from the best arms' means in falling order."""
    return q * np.arange(len(q), 0, -1) - q[::-1].cumsum()[::-1]


def allowed_mistakes(verdict: Check, exploration: float) -> Floats:
    """Lemma 7's formula, where `exploration` is alpha ln T, whether or not it applies."""
    env, lead = verdict.env, leads(best_arms(verdict)[1])
    gap = env.gap if verdict.best_sets.count == 1 else 0
    margin, rank = gap + np.where(lead >= gap / 10, lead, 0), np.arange(1, env.k + 1)
    return _ratio(40 * exploration * env.bound**2 * rank * env.k * env.n, margin**2)


def allowed_regret(verdict: Check, exploration: float, mistakes: Floats) -> Any:
    """Lemma 8's formula, likewise."""
    env, q = verdict.env, best_arms(verdict)[1]
    noise = 2 * env.bound * np.sqrt(exploration * env.k * env.n) * np.sqrt(mistakes[..., -1])
    return noise + np.where(q > q[-1], mistakes, 0) @ (q - q[-1]) + env.n * q[-1]


def _over_gap(env: Environment, horizon: ArrayLike, factor: float) -> Any:
    """``factor B^2 n ln T / eps``."""
    logs = np.log(_horizons(horizon))
    gap = np.reshape(env.gap, np.shape(env.gap) + (1,) * logs.ndim)
    return _ratio(np.multiply.outer(factor * env.bound**2 * env.n, logs), gap)


def _ratio(amount: Floats, gap: Floats) -> Any:
    """A gap can be 0, or too small for float64: that gives inf, unless `amount` is 0 too."""
    with np.errstate(divide="ignore", over="ignore"):
        return amount / np.where(amount > 0, gap, 1)


def _divergence(x: Floats) -> Floats:
    """``((1 + x) ln(1 + x) - x) / |x|``, by its series where the two terms cancel."""
    series = abs(x) * (1 / 2 - x / 6 + x**2 / 12)
    return np.divide(xlog1py(1 + x, x) - x, abs(x), out=series, where=abs(x) > 1e-4)


def _covered(env: Environment) -> Check:
    """The check of `env`, if the paper's proof covers it."""
    if not (verdict := check(env)):
        raise ValueError(
            f"the paper's bounds assume PRISM, which fails on {env.name} by "
            f"{np.max(verdict.violation):.3g}; theory.check(env) shows where"
        )
    return verdict


def _exploration(horizon: int, alpha: float) -> float:
    return float(checks.number("alpha", alpha, 2) * np.log(checks.number("horizon", horizon, 1)))


def _horizons(horizon: ArrayLike) -> Floats:
    rounds = checks.numbers("horizon", horizon)
    checks.each("horizon", rounds, rounds >= 1, "at least 1")
    return rounds
