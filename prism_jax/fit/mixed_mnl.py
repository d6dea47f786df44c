"""A mixture of MNLs: EM from several starts, then L-BFGS from the best of them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from scipy.sparse import csr_array
from scipy.special import softmax

from prism_jax import envs
from prism_jax.core import Environment, checks
from prism_jax.core.mixture import Mixture, em_step
from prism_jax.data import ChoiceLog
from prism_jax.fit.logit import Entries, outside_weight
from prism_jax.fit.mnl import MNLFit
from prism_jax.fit.model import Fit, fit
from prism_jax.fit.optimize import PENALTY, Floats, information, maximize

_EM_STEPS = 20


class _Sparse(NamedTuple):
    """A matrix with a row for each user, and its products with ``[row or column, group]``."""

    row: Any
    column: Any
    value: Any

    @classmethod
    def of(cls, matrix: Any) -> "_Sparse":
        entries = matrix.tocoo()
        return cls(np.int32(entries.row), np.int32(entries.col), entries.data[:, None])

    def by_row(self, x: Array, rows: int) -> Array:
        return jax.ops.segment_sum(self.value * x[self.column], self.row, rows, True)

    def by_column(self, x: Array, columns: int) -> Array:
        return jax.ops.segment_sum(self.value * x[self.row], self.column, columns)


class _Panel(NamedTuple):
    """A log as the `Evidence` of `em_step`."""

    tally: Entries
    rounds: _Sparse
    wins: _Sparse
    copies: Any
    items: Any

    @classmethod
    def of(cls, log: ChoiceLog) -> "_Panel":
        entries, n = log.offered.nnz, len(log.labels)
        item_of = csr_array((np.ones(entries), log.entry_item, np.arange(entries + 1)))
        rounds, wins = _Sparse.of(log.unit_rounds), _Sparse.of(log.unit_wins @ item_of)
        return cls(Entries.of(log), rounds, wins, 1.0 * log.copies, np.arange(n))

    def mass(self, weights: Array) -> Array:
        return self.tally.mass(weights.T[self.tally.entry_item])

    def log_joint(self, mixture: Mixture, mass: Array) -> Array:
        won = self.wins.by_row(jnp.log(mixture.weights).T, len(self.copies))
        met = self.rounds.by_row(jnp.log(mass), len(self.copies))
        return (jnp.log(mixture.shares) + won - met).T

    def credit(self, member: Array, mass: Array) -> tuple[Array, Array, Array]:
        people, tally, n = (member * self.copies).T, self.tally, len(self.items)
        by_set = self.rounds.by_column(people, len(mass)) / mass
        exposure = jax.ops.segment_sum(by_set[tally.entry_set], tally.entry_item, n)
        return people.sum(0) / self.copies.sum(), self.wins.by_column(people, n).T, exposure.T


def _packed(shares: Any, utilities: Any) -> Floats:
    return np.column_stack([shares, utilities]).ravel()


@jax.jit
def _likelihood(parameters: Array, panel: _Panel) -> Array:
    """A row of parameters for each group: the logit of its share, then its utilities."""
    rows = parameters.reshape(-1, 1 + len(panel.items))
    mixture = Mixture(jax.nn.softmax(rows[:, 0]), jnp.exp(rows[:, 1:]))
    return panel.copies @ jax.nn.logsumexp(panel.log_joint(mixture, panel.mass(mixture.weights)), 0)


_em_step = jax.jit(em_step)


def _best_start(panel: _Panel, plain: Floats, groups: int, starts: int, start_seed: int) -> Floats:
    """The likeliest of some EM runs that begin around the `plain` MNL's utilities."""
    rng, ends = np.random.default_rng(start_seed), []
    for _ in range(starts):
        weights = np.exp(plain + rng.normal(size=(groups, len(plain))))
        mixture = Mixture(*jax.device_put((np.full(groups, 1 / groups), weights)))
        for _ in range(_EM_STEPS):
            mixture = _em_step(mixture, panel)
        ends.append(_packed(np.log(np.maximum(mixture.shares, 1e-9)), np.log(mixture.weights)))
    return max(ends, key=lambda end: float(_likelihood(end, panel)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MixedMNLFit(Fit):
    """Group g has ``shares[g]`` of the users and the MNL ``utilities[g]``; the largest is first."""

    name = "Mixed MNL"
    shares: Floats
    utilities: Floats

    @classmethod
    def _estimate(cls, log: ChoiceLog, penalty: float, **settings: Any) -> Self:
        panel = jax.device_put(_Panel.of(log))
        if near := settings.get("near"):
            start = _packed(np.log(near.shares), near.utilities)
        else:
            start = _best_start(panel, MNLFit._estimate(log, penalty).utilities, **settings)
        groups = len(start) // (1 + len(log.labels))
        shares, (offered, chosen) = np.exp(start.reshape(groups, -1)[:, :1]), log.items().values.T
        users = shares * log.copies.sum()
        precision = _packed(1 + users, information(shares * chosen, shares * offered))
        x, steps, converged = maximize(_likelihood, panel, start, precision, penalty)
        rows = x.reshape(groups, -1)
        rows = rows[np.argsort(-rows[:, 0])]
        level = 0 if log.has_no_choice else rows[:, 1:].mean(1, keepdims=True)
        return cls(
            log=log,
            penalty=penalty,
            steps=steps,
            converged=converged,
            shares=softmax(rows[:, 0]),
            utilities=rows[:, 1:] - level,
        )

    def _score(self, log: ChoiceLog) -> float:
        return float(_likelihood(_packed(np.log(self.shares), self.utilities), _Panel.of(log)))

    def _columns(self) -> dict[str, Floats]:
        names = (f"group {g} ({share:.1%})" for g, share in enumerate(self.shares))
        return dict(zip(names, self.utilities))

    def _environment(self, k: int, share: float | None, **common: Any) -> Environment:
        weights = [w / outside_weight(self.log, w, share) for w in np.exp(self.utilities)]
        return envs.mixed_mnl(weights, self.shares, k, **common)


def mixed_mnl(
    log: Any,
    groups: int = 2,
    *,
    starts: int = 5,
    penalty: float = PENALTY,
    held_out: float = 0.2,
    seed: int = 0,
) -> MixedMNLFit:
    """As `mnl`, for each of several `groups`. The best of `starts` tries may be a local maximum.

    A user stays in one group. Without a user column each round draws its own, and only the
    differences between sets can tell groups apart.
    """
    groups, starts = (
        checks.integer("groups", groups, 1, 50),
        checks.integer("starts", starts, 1, 1000),
    )
    seed = checks.seed(seed)
    return fit(
        MixedMNLFit, log, penalty, held_out, seed, groups=groups, starts=starts, start_seed=seed
    )
