"""Random utilities: the shown arm with the largest mean plus noise wins."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr
from jaxtyping import Array
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_ndtr, roots_hermitenorm

from prism_jax.core import Environment, Expect, Noise, Outcome, Pull, checks, subsets
from prism_jax.core.environment import arm_names
from prism_jax.core.lanes import GROUP, fold, fold_groups, materialize, row_numbers, take, total
from prism_jax.envs import ranked
from prism_jax.envs.table import from_means, of_all_sets, tabulate
from prism_jax.envs.utility_noise import win_probabilities

_TABULATE_UP_TO = 2**17  # Entries. A look-up is faster than quadrature in every round.
_LOG_FLOOR = -60.0  # Lower log-probabilities change no gap, and would cost float32 its precision.
_REACH = 8.5  # Standard deviations, beyond which float64 sees no Gaussian mass.


@cache
def _quadrature(k: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Gauss-Hermite nodes and weights, finer for larger k as the maximum's CDF steepens."""
    nodes, weights = roots_hermitenorm(round(72 * math.log(k + 1)))
    useful = weights > 1e-17
    return nodes[useful], weights[useful] / weights.sum()


class RandomUtility(Environment):
    """`means` are relative to the outside option's.

    At quadrature node j, ``misses[arm, j]`` is the margin over the k-th strongest arm in
    -log P(the arm loses to the outside option), and ``best_log[j]`` is log P(a best set does).
    """

    means: Any
    misses: Any
    best_log: Any

    def _q(self, sets: NDArray[np.int64]) -> NDArray[np.float64]:
        nodes, weights = _quadrature(self.k)
        means = np.asarray(self.means)[..., sets]
        rows = means.reshape(-1, self.k)
        q = np.zeros_like(rows)
        # Integrate over each winner's own noise. Sets share arms, so tabulate each pair once.
        levels, level = np.unique(rows, return_inverse=True)
        level = level.reshape(rows.shape)
        for winner, mean in enumerate(levels):
            row, slot = np.nonzero(level == winner)
            rivals, rival = np.unique(level[row], return_inverse=True)
            beats = log_ndtr(mean + nodes - levels[rivals, None])
            log_wins = beats[rival.reshape(-1, self.k)].sum(1) - log_ndtr(nodes)
            q[row, slot] = np.exp(log_wins + log_ndtr(mean + nodes)) @ weights
        return self.per_set(self.bound, sets) * q.reshape(means.shape)

    def sampler(self, instance: Array) -> Pull:
        means, bound = self.per_run(instance, self.means, self.bound)
        gap = self._gap(instance)

        def pull(mask: Array, noise: Noise) -> Outcome:
            utility = materialize(jnp.where(mask, means + noise.normal(self.n), -jnp.inf))
            highest = materialize(fold(jnp.maximum, utility))
            arm = row_numbers(mask)
            winner = fold(jnp.minimum, jnp.where(utility == highest, arm, self.n))
            winner = materialize(jnp.where(highest > noise.normal(), winner, self.n))
            return Outcome(jnp.where(arm == winner, bound, 0), gap(mask))

        return pull

    def expectation(self, instance: Array) -> Expect:
        """Arm i wins with probability ``integral of phi(x - mean_i) prod_j Phi(x - mean_j)`` over
        the others. The trapezoid rule's points lie on one lattice, so each arm's are tabulated.
        """
        means, bound = self.per_run(instance, self.means, self.bound)
        gap, step = self._gap(instance), 0.45 / math.sqrt(1 + math.log(self.k + 1))
        points = jnp.arange(2 * round(_REACH / step) + 1, dtype=jnp.int32)[:, None]
        levels = jnp.concatenate([means, jnp.zeros_like(means[:1])])  # The outside option's last.
        centres = jnp.round(levels / step).astype(jnp.int32)
        lattice = (centres[:, None] + points - len(points) // 2) * step
        x = (lattice - levels[:, None]).reshape(-1, levels.shape[-1])
        cdf = materialize(ndtr(x))
        hazard = materialize(step / math.sqrt(2 * math.pi) * jnp.exp(-x * x / 2) / cdf)

        def expect(mask: Array, arms: Array) -> tuple[Array, Array]:
            rivals = jnp.concatenate([arms, jnp.full_like(arms[:1], self.n)])
            centre = take(centres, rivals)
            behind = materialize(fold(jnp.maximum, centre) - centre)
            point = jnp.minimum(behind[:, None] + points, len(points) - 1)
            rows = materialize(rivals[:, None] * len(points) + point)

            def read(table: Array, rows: Array) -> Array:
                return take(table, rows.reshape(-1, rows.shape[-1])).reshape(rows.shape)

            all_below = materialize(fold(jnp.multiply, read(cdf, rows)))
            wins = materialize(read(hazard, rows[:-1].swapaxes(0, 1)) * all_below[:, None])
            return bound * total(wins), gap(mask)

        return expect

    def _gap(self, instance: Array) -> Callable[[Array], Array]:
        """The function from a mask to its set's gap."""
        misses, best_log, bound = self.per_run(instance, self.misses, self.best_log, self.bound)
        weights = _quadrature(self.k)[1].astype(misses.dtype)[:, None]
        is_strong = fold(jnp.maximum, misses.swapaxes(0, 1)) > 0
        misses = abs(misses)

        def gap(mask: Array) -> Array:
            misplaced = materialize((mask != is_strong).astype(jnp.float32))
            lost = materialize(total(fold_groups(jnp.add, misses * misplaced[:, None], GROUP)))
            return bound * total(
                materialize(weights * jnp.exp(best_log + lost) * -jnp.expm1(-lost))
            )

        return gap


def random_utility(
    means: ArrayLike,
    k: int,
    outside: float = 2.0,
    *,
    noise: Any = None,
    bound: float = 1.0,
    labels: Sequence[str] | None = None,
) -> Environment:
    """Each shown arm and the outside option draw N(mean, 1); the largest draw wins `bound`.

    Set S is worth ``1 - E prod_S Phi(outside + Z - mean_i)``, by Gauss-Hermite quadrature.
    Regret is measured in that value. The paper's appendix E.2 sums the means instead.

    `noise` replaces the Gaussian by a continuous distribution from ``scipy.stats``, or the name
    of one; "gumbel_r" gives the multinomial logit. That needs a Q tensor.
    """
    mu = checks.numbers("means", means, ndim=1)
    n, k = checks.sizes(len(mu), k)
    mu = ranked.with_ties(mu, k) - checks.number("outside", outside)
    checks.each("(means - outside)", mu, abs(mu) <= 1000, "within 1,000 standard deviations")
    bound = checks.bound(bound)
    if noise is not None:
        subsets.count(n, k)
        q = bound * of_all_sets(win_probabilities(mu, noise), n, k)
        return from_means(q, n, name="random_utility", bound=bound, labels=labels, precision=1e-13)
    nodes, weights = _quadrature(k)
    log_loses = np.maximum(log_ndtr(nodes - mu[:, None]), _LOG_FLOOR)
    best = ranked.strongest(mu, k)
    best_log = log_loses[best].sum(0)
    losses = (log_loses[into] - log_loses[out] for out, into in ranked.closest_swaps(mu, k))
    gaps = (weights @ (np.exp(best_log) * np.expm1(lost)) for lost in losses)
    env = RandomUtility(
        n=n,
        k=k,
        rewards="one_winner",
        name="random_utility",
        labels=arm_names(labels, n),
        bound=bound,
        value=bound * weights @ -np.expm1(best_log),
        gap=bound * min(gaps, default=math.inf),
        means=mu,
        misses=log_loses[best[-1]] - log_loses,
        best_log=best_log,
    )
    return tabulate(env) if n <= 64 and math.comb(n, k) * k <= _TABULATE_UP_TO else env
