"""A click rate for each item, for slates on which several may be clicked."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from prism_jax import envs
from prism_jax.core import Environment
from prism_jax.data import ChoiceLog
from prism_jax.fit.model import Fit, fit
from prism_jax.fit.optimize import PENALTY, Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IndependentFit(Fit):
    name, rewards = "Independent clicks", "independent"
    means: Floats

    @classmethod
    def _estimate(cls, log: ChoiceLog, penalty: float, **settings: Any) -> Self:
        offered, chosen = log.items().values.T
        return cls(log=log, penalty=penalty, means=(chosen + penalty) / (offered + 2 * penalty))

    def _score(self, log: ChoiceLog) -> float:
        offered, chosen = log.items().values.T
        misses = (1 - self.means).clip(np.finfo(float).eps)
        return float(chosen @ np.log(self.means) + (offered - chosen) @ np.log(misses))

    def _columns(self) -> dict[str, Floats]:
        return {"mean": self.means}

    def _environment(self, k: int, share: float | None, **common: Any) -> Environment:
        return envs.independent(self.means * common["bound"], k, **common)


def independent(
    log: Any, *, penalty: float = PENALTY, held_out: float = 0.2, seed: int = 0
) -> IndependentFit:
    """Each item is clicked at its own rate, ``(clicks + penalty) / (showings + 2 penalty)``.

    The other arguments are as in `mnl`.
    """
    return fit(IndependentFit, log, penalty, held_out, seed)
