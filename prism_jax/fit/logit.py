"""The sums that every logit model needs."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from scipy.optimize import brentq
from scipy.special import expit, logit

from prism_jax.data import ChoiceLog
from prism_jax.fit.optimize import Floats


class Entries(NamedTuple):
    """A log's entries, as in `ChoiceLog`, and the outside option's weight."""

    entry_set: Any
    entry_item: Any
    wins: Any
    rounds: Any
    outside: Any

    @classmethod
    def of(cls, log: ChoiceLog) -> "Entries":
        # Never quite 0, so that a line search cannot gain by making a set's weight underflow.
        outside = np.float64(1 if log.has_no_choice else 1e-300)
        return cls(np.int32(log.entry_set), np.int32(log.entry_item), log.wins, log.rounds, outside)

    def mass(self, weights: Float[Array, "entry ..."]) -> Float[Array, "set ..."]:
        sets = len(self.rounds)
        return self.outside + jax.ops.segment_sum(weights, self.entry_set, sets, True)

    def log_likelihood(self, logits: Float[Array, "entry"]) -> Array:
        return self.wins @ logits - self.rounds @ jnp.log(self.mass(jnp.exp(logits)))


def outside_weight(log: ChoiceLog, weights: Floats, share: float | None) -> float:
    """The weight w0 at which w0 / (w0 + a set's weight) averages `share` over the logged rounds."""
    if share is None:
        return 1.0
    mass, often = np.log(log.offered @ weights), log.rounds / log.rounds.sum()
    low, high = logit(share) + np.array([mass.min() - 1, mass.max() + 1])
    return float(np.exp(brentq(lambda x: often @ expit(x - mass) - share, low, high)))
