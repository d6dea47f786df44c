"""What every fitted model offers, and the one procedure that fits and scores it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from prism_jax.core import Environment, checks
from prism_jax.core.x64 import enable_x64
from prism_jax.data import ChoiceLog, read
from prism_jax.fit import caveats
from prism_jax.fit.optimize import TOLERANCE, Floats

_MOST_COLUMNS = 9


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(ABC):
    """A model fitted to all of `log`.

    `log_likelihood` is summed over its rounds. `held_out` is the mean for a round that a second
    fit never saw, so it compares models fairly; it is NaN if nothing was held out.
    """

    name: ClassVar[str]
    rewards: ClassVar[str] = "one_winner"

    log: ChoiceLog
    penalty: float
    steps: int = 0
    converged: bool = True
    log_likelihood: float = math.nan
    held_out: float = math.nan

    @classmethod
    @abstractmethod
    def _estimate(cls, log: ChoiceLog, penalty: float, **settings: Any) -> Self:
        """The parameters alone; `near` may be a fit to start from. Runs in 64-bit mode."""

    @abstractmethod
    def _score(self, log: ChoiceLog) -> float:
        """The log-likelihood of a part or a resample of `self.log`."""

    @abstractmethod
    def _columns(self) -> dict[str, Floats]:
        """The estimates for each item."""

    @abstractmethod
    def _environment(self, k: int, share: float | None, **common: Any) -> Environment:
        """The outside `share` is given if the log has no no-choice outcome."""

    def environment(
        self, k: int, outside_share: float | None = None, *, bound: float = 1.0
    ) -> Environment:
        """The model as a bandit over sets of `k` items.

        If every logged round ends in a choice, every set is worth 1. Then `outside_share` must say
        what share of visits like the logged ones would end with no choice.
        """
        share = caveats.checked_share(self.log, outside_share)
        return self._environment(k, share, bound=checks.bound(bound), labels=self.log.labels)

    def resampled(
        self, k: int, outside_share: float | None, count: int, rng: np.random.Generator
    ) -> Iterator[Environment]:
        """`environment`, refitted to `count` fresh draws of the users or else the rounds."""
        share, copies = caveats.checked_share(self.log, outside_share), self.log.copies
        for _ in range(count):
            log = replace(self.log, copies=rng.multinomial(copies.sum(), copies / copies.sum()))
            with enable_x64():
                refit = self._estimate(log, self.penalty, near=self)
            yield refit._environment(k, share, bound=1.0, labels=log.labels)

    def table(self) -> pd.DataFrame:
        """Each item's counts and estimates, in the order of the arms."""
        items = self.log.items()
        return items.join(pd.DataFrame(self._columns(), items.index))

    @property
    def notes(self) -> list[str]:
        """What the data left undecided."""
        return list(caveats.notes(self.log)) if self.rewards == "one_winner" else []

    def __repr__(self) -> str:
        per_round = self.log_likelihood / self.log.rounds.sum()
        held_out = "" if math.isnan(self.held_out) else f", {self.held_out:.4f} held out"
        lines = [
            f"{self.name} fitted to {self.log!r}",
            self.log.columns,
            f"log-likelihood {self.log_likelihood:,.3f}; a round: {per_round:.4f}{held_out}",
        ]
        if self.steps:
            verdict = "converged" if self.converged else "NOT converged (raise the penalty)"
            lines.append(f"{verdict} to a scaled slope of {TOLERANCE:g} in {self.steps:,} steps")
        table = self.table()
        table = table.sort_values(table.columns[2], ascending=False, kind="stable")
        formats = {"chosen": "{:.12g}".format}
        text = table.iloc[:, :_MOST_COLUMNS].to_string(
            max_rows=20, formatters=formats, float_format="{:.4f}".format, line_width=100
        )
        if (more := table.shape[1] - _MOST_COLUMNS) > 0:
            text += f"\nand {more:,} more columns in table() (--out)"
        return "\n".join(filter(None, [*lines, text, *self.notes]))


def fit(
    model: Any, source: Any, penalty: float, held_out: float, seed: int, **settings: Any
) -> Any:
    """Fit a subclass of `Fit` to everything, and again without a share of the users or rounds."""
    penalty = checks.number("penalty", penalty, 1e-8, 1e8)
    share = checks.number("held_out", held_out, 0, 0.9)
    rng = np.random.default_rng(checks.seed(seed))
    log = read(source)
    if not isinstance(log, ChoiceLog):
        raise ValueError("a fit needs choices or votes; ballots are already a model: envs.ballots")
    if not log.wins.any():
        raise ValueError("nothing is ever chosen in this log; check the choice column and none")
    if log.rewards == "independent" and model.rewards != "independent":
        raise ValueError(
            f"{model.name} allows one choice a round, but this log has rounds with several; "
            "fit the model 'independent'"
        )
    if model.rewards == "independent" and log.rewards != "independent" and not log.has_no_choice:
        raise ValueError("every round of this log has just one choice; fit a model such as 'mnl'")
    with enable_x64():
        whole = model._estimate(log, penalty, **settings)
        whole = replace(whole, log_likelihood=whole._score(log))
        seen, unseen = log.split(share, rng)
        if not (seen.copies.any() and unseen.copies.any()):
            return whole
        part = model._estimate(seen, penalty, **settings)
        held_out = float(part._score(unseen) / unseen.rounds.sum())
    return replace(whole, held_out=held_out, converged=whole.converged and part.converged)
