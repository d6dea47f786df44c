"""The full-rank context-dependent model (Seshadri, Peysakhovich and Ugander, 2019)."""

from dataclasses import dataclass
from typing import Any, Self

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array

from prism_jax import envs
from prism_jax.core import Environment, checks
from prism_jax.data import ChoiceLog
from prism_jax.envs.table import from_means, of_all_sets
from prism_jax.fit.logit import Entries
from prism_jax.fit.mnl import MNLFit
from prism_jax.fit.model import Fit, fit
from prism_jax.fit.optimize import PENALTY, Floats, information, maximize


def _pairs(log: ChoiceLog) -> tuple[Any, Any, Any]:
    """For each ordered pair in each set: its first item's entry, and its place among `cells`.

    Those are the flat positions, in an n by n matrix, of the pairs that ever met.
    """
    n, sizes = len(log.labels), log.sizes[log.entry_set].astype(np.int64)
    what = f"a context-dependent fit of {n:,} items and {sizes.sum():,} pairs in sets"
    checks.fits_in_memory(what, 16 * n**2 + 64 * int(sizes.sum()), "fit an MNL instead")
    entry = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    shift = log.offered.indptr[log.entry_set] - (sizes.cumsum() - sizes)
    other = log.entry_item[np.arange(len(entry)) + shift[entry]]
    pair, cells = pd.factorize(log.entry_item[entry].astype(np.int64) * n + other, sort=True)
    return entry, np.int32(pair), cells


@jax.jit
def _likelihood(parameters: Array, data: Any) -> Array:
    tally, entry, pair = data
    logits = jax.ops.segment_sum(parameters[pair], entry, len(tally.wins), True)
    return tally.log_likelihood(logits)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContextDependentFit(Fit):
    """``effects[i, j]`` is what j's presence adds to i's utility, and 0 if they never met."""

    name = "Context-dependent"
    utilities: Floats
    effects: Floats
    plain: MNLFit

    @classmethod
    def _estimate(cls, log: ChoiceLog, penalty: float, **settings: Any) -> Self:
        (entry, pair, cells), n, tally = _pairs(log), len(log.labels), Entries.of(log)
        plain = MNLFit._estimate(log, PENALTY)
        is_utility = cells % (n + 1) == 0  # The diagonal holds the utilities.
        rounds = tally.rounds[tally.entry_set]
        sums: list[Any] = [np.bincount(pair, x[entry]) for x in (tally.wins, rounds)]
        precision = information(*sums)
        start = is_utility * plain.utilities[cells // n]
        penalties = np.where(is_utility, PENALTY, penalty)
        optimum = maximize(_likelihood, (tally, entry, pair), start, precision, penalties)
        effects = np.zeros((n, n))
        effects.flat[cells[~is_utility]] = optimum.parameters[~is_utility]
        return cls(
            log=log,
            penalty=penalty,
            steps=optimum.steps,
            converged=optimum.converged,
            utilities=optimum.parameters[is_utility],
            effects=effects,
            plain=plain,
        )

    def _score(self, log: ChoiceLog) -> float:
        entry, pair, cells = _pairs(log)
        parameters = (self.effects + np.diag(self.utilities)).flat[cells]
        return float(_likelihood(parameters, (Entries.of(log), entry, pair)))

    def _columns(self) -> dict[str, Floats]:
        names = (f"with {label}" for label in self.log.labels)
        return {"utility": self.utilities} | dict(zip(names, self.effects.T))

    def _environment(self, k: int, share: float | None, **common: Any) -> Environment:
        model = envs.context_dependent(self.utilities, self.effects, k, **common)
        if share is None:
            return model
        # Such a log shows how a set's choices split but not how many there are: the MNL says that.
        plain = self.plain._environment(k, share, **common)

        def q(sets: Any) -> Floats:
            split = model.q(sets)
            return split / split.sum(1, keepdims=True) * plain.q(sets).sum(1, keepdims=True)

        return from_means(of_all_sets(q, model.n, model.k), model.n, name=model.name, **common)


def context_dependent(
    log: Any, *, penalty: float = PENALTY, held_out: float = 0.2, seed: int = 0
) -> ContextDependentFit:
    """As `mnl`, but i's logit is ``utilities[i] + sum of effects[i, j] over the set's others``.

    The `penalty` falls on the effects, and so pulls towards the MNL. Raise it if `held_out` is
    worse than the MNL's. The source has no separate utilities and always has a winner.
    """
    return fit(ContextDependentFit, log, penalty, held_out, seed)
