"""The multinomial logit. On pairs it is the Bradley-Terry model."""

from dataclasses import dataclass
from typing import Any, Self

import jax
import numpy as np
from jaxtyping import Array

from prism_jax import envs
from prism_jax.core import Environment
from prism_jax.data import ChoiceLog
from prism_jax.fit.logit import Entries, outside_weight
from prism_jax.fit.model import Fit, fit
from prism_jax.fit.optimize import PENALTY, Floats, information, maximize


@jax.jit
def _likelihood(utilities: Array, tally: Entries) -> Array:
    return tally.log_likelihood(utilities[tally.entry_item])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MNLFit(Fit):
    """`utilities` are relative to no choice if the log has that outcome, or else have mean 0."""

    name = "MNL"
    utilities: Floats

    @classmethod
    def _estimate(cls, log: ChoiceLog, penalty: float, **settings: Any) -> Self:
        offered, chosen = log.items().values.T
        rate = np.log((chosen + 0.5) / (offered + 1))
        unchosen = 1 - chosen.sum() / (log.rounds.sum() + 1)
        start = rate - (np.log(unchosen) if log.has_no_choice else rate.mean())
        precision = information(chosen, offered)
        x, steps, converged = maximize(_likelihood, Entries.of(log), start, precision, penalty)
        x = x if log.has_no_choice else x - x.mean()
        return cls(log=log, penalty=penalty, steps=steps, converged=converged, utilities=x)

    def _score(self, log: ChoiceLog) -> float:
        return float(_likelihood(self.utilities, Entries.of(log)))

    def _columns(self) -> dict[str, Floats]:
        return {"utility": self.utilities}

    def _environment(self, k: int, share: float | None, **common: Any) -> Environment:
        weights = np.exp(self.utilities)
        return envs.mnl(weights, k, outside_weight(self.log, weights, share), **common)


def mnl(log: Any, *, penalty: float = PENALTY, held_out: float = 0.2, seed: int = 0) -> MNLFit:
    """Item i of a set is chosen in proportion to ``exp(utilities[i])``, and nothing to 1.

    Args:
        log: A `ChoiceLog`, or a file or DataFrame that `data.read` needs no options for.
        penalty: The fit maximizes the log-likelihood less ``penalty * sum(parameters**2) / 2``.
        held_out: The share of the users, or else of the rounds, that a second fit is scored on.
        seed: Picks them, alike for every model.
    """
    return fit(MNLFit, log, penalty, held_out, seed)
