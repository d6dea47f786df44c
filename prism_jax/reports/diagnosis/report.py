"""Does PRISM hold for these people, and what should be run if it does not?"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from prism_jax import envs
from prism_jax.core import Environment, checks, subsets
from prism_jax.data import Ballots, ChoiceLog, read
from prism_jax.envs.table import Table
from prism_jax.fit import Fit, by_name, context_dependent, mixed_mnl
from prism_jax.fit.caveats import checked_share
from prism_jax.plot import regret
from prism_jax.plot.picks import MOST_ROWS, picks
from prism_jax.plot.style import FIGURE
from prism_jax.reports.diagnosis import learning
from prism_jax.reports.diagnosis.observed import Observed, observed
from prism_jax.reports.diagnosis.stability import Stability, resampled_ballots, stability
from prism_jax.theory import Check, check
from prism_jax.theory.models import Arms, in_braces

_FEWEST_PEOPLE = 10  # Resamples of fewer are too alike to show any doubt.
_LARGEST_TABLE = 10**6  # Richer models are tabulated, once for each resample.


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """For ballots, `check` is exact. For a log only `observed` is evidence, and the rest describes
    the model `fit`, which the logged sets may show `is_refuted`. `swap_traps` are the swap-optimal
    sets that are not best.
    """

    data: Ballots | ChoiceLog
    check: Check
    swap_traps: list[Arms]
    stability: Stability | None
    simulation: xr.Dataset | None
    fit: Fit | None
    observed: Observed | None
    is_refuted: bool

    @property
    def env(self) -> Environment:
        return self.check.env

    @property
    def outcomes(self) -> pd.DataFrame | None:
        """Where each simulated learner spent its second half, and at what cost."""
        return None if self.simulation is None else learning.outcomes(self.env, self.simulation)

    def figure(self, figure: Figure | None = None) -> Figure:
        """What the best set's items earn there and elsewhere, beside the learners' regret."""
        import matplotlib.pyplot as plt

        rates, data = self._rates(), self.simulation
        panels = max(1, (rates is not None) + (data is not None))
        figure = plt.figure() if figure is None else figure
        width, height = FIGURE["figsize"]
        height = max(height, 1.5 + 0.45 * min(self.env.k, MOST_ROWS))
        figure.set(layout_engine="constrained", size_inches=(panels * width, height))
        axes = figure.subplots(1, panels, squeeze=False)[0]
        if rates is not None:
            picks(*rates, ax=axes[0])
        if data is not None:
            title = "Ballots" if self.fit is None else f"Fitted model: {self.fit.name}"
            regret(data.assign_attrs(environment=title), ax=axes[-1])
        return figure

    def _rates(self) -> tuple[Any, ...] | None:
        """The arguments of `picks`: from the logged sets if they say enough, or else a table."""
        env, seen = self.env, self.observed
        if seen is not None and not seen.is_thin:
            given = "Logged splits, model's values" if seen.uses_model else "Logged sets"
            title = f"{given}: {'PRISM ' * (seen.verdict != 'cannot tell')}{seen.verdict}"
            return seen.sets, seen.q, seen.leader, env.labels, title
        best = np.array([self.check.best_set])
        if isinstance(env, Table):
            sets = subsets.every(env.n, env.k)
        elif self.simulation is None:
            sets = best
        else:
            return None
        title = f"PRISM {'holds' if self.check else 'fails'}"
        title = "Every set ties" if np.isinf(env.gap) else title
        title += " in the model" * (self.fit is not None)
        return sets, env.q(sets)[None], (sets == best).all(1).argmax(), env.labels, title

    def __repr__(self) -> str:
        return "\n\n".join(self._sections())

    def _about_model(self, fit: Fit) -> Iterator[str]:
        built_in = "" if isinstance(self.env, Table) else ", which satisfies PRISM by construction"
        yield f"All that follows comes from a fitted model ({fit.name}){built_in}."
        if not fit.converged:
            yield "The fit did not converge."
        if self.is_refuted:
            yield "The logged sets refute it, so trust them first, or try another model (--model)."
        best, log = list(self.check.best_set), fit.log
        is_best = (log.offered[:, best].sum(1) == len(best)) & (log.sizes == len(best))
        offered = log.items().offered.iloc[best]
        yield (
            f"Its best set was offered in {log.rounds @ is_best:,.0f} of the logged rounds, and "
            f"that set's rarest item, {offered.idxmin()}, in {offered.min():,}."
        )
        yield from fit.notes

    def _sections(self) -> Iterator[str]:
        env = self.env
        if self.fit is None:
            yield repr(self.data)
        else:
            yield "\n".join(_about_log(self.fit.log))
            yield repr(self.observed)
            yield "\n".join(self._about_model(self.fit))
        if np.isinf(env.gap):  # A verdict would be about whichever set came first.
            hint = " If voters rank everything, say with top (--top) how many ranks are acceptable."
            hint *= self.fit is None and env.k < env.n
            yield f"Every set is worth {env.value:.6g}, so there is nothing to learn.{hint}"
            return
        yield repr(self.check)
        if self.stability is not None:
            yield repr(self.stability)
        elif _has_few_people(self.data):
            yield "There are too few people to tell how stable this is."
        if self.simulation is not None and (outcomes := self.outcomes) is not None:
            runs = self.simulation.sizes["run"]
            size = f"{runs:,} run{'s' * (runs > 1)} of {self.simulation.horizon:,} rounds"
            lines = (line for row in outcomes.itertuples() for line in learning.in_words(env, row))
            yield "\n  ".join([f"In {size} (late rounds are the second half)", *lines])
        if traps := self.swap_traps:
            yield (
                f"SwapSearch may stop short: no single swap improves {len(traps):,} of the other "
                f"sets.\nThe worst, {in_braces(env, traps[0])}, costs "
                f"{env.value - env.q(traps[0]).sum():.3g} a round."
            )
        else:
            yield "Every swap-optimal set is a best set, so SwapSearch finds one in the long run."


def diagnose(
    source: Any,
    k: int,
    *,
    top: int | None = None,
    model: str | Callable[..., Fit] | None = None,
    outside_share: float | None = None,
    resamples: int = 100,
    horizon: int = 1_000_000,
    runs: int = 32,
    seed: int = 0,
    **reading: Any,
) -> Diagnosis:
    """Test PRISM on ballots, a choice log or votes, for sets of `k` items.

    Args:
        source: Anything that `data.read` takes; `reading` holds its options.
        top: For ballots, how many of the first ranks are acceptable.
        model: For a log, a name in `fit.MODELS`, or a function such as
            ``partial(fit.mixed_mnl, groups=3)``. By default the MNL or, if the logged sets refute
            that, the model that does best on held-out data.
        outside_share: For a log in which every round has a choice; see `Fit.environment`.
        resamples: How often to draw the voters, users or rounds again; 0 for not at all.
        horizon, runs: The size of the simulation; 0 runs for none.
    """
    resamples = checks.integer("resamples", resamples, 0, 10**6)
    horizon = checks.integer("horizon", horizon, 100, checks.MAX_STEPS)
    runs = checks.integer("runs", runs, 0, 10**6)
    rng = np.random.default_rng(seed := checks.seed(seed))
    if isinstance(model, Fit):
        raise TypeError("model must be a name or a function such as fit.mnl, not a finished fit")
    data = read(source, **reading)
    k = checks.sizes(len(data.labels), k)[1]
    if isinstance(data, Ballots):
        if model is not None or outside_share is not None:
            raise ValueError("model and outside_share are for choice logs and votes, not ballots")
        data, fit, seen, is_refuted = data.top(top), None, None, False
        env, again = envs.ballots(data, k), resampled_ballots(data, k, resamples, rng)
    else:
        if top is not None:
            raise ValueError("top is for ballots, not choice logs or votes")
        fit, seen, is_refuted = _modelled(data, k, model, outside_share, seed)
        env, again = seen.env, fit.resampled(k, outside_share, resamples, rng)
    verdict, can_learn = check(env), np.isfinite(env.gap)
    resamples *= not _has_few_people(data)
    return Diagnosis(
        data=data,
        check=verdict,
        swap_traps=learning.swap_traps(env),
        stability=stability(verdict, again, resamples) if resamples and can_learn else None,
        simulation=learning.simulated(env, horizon, runs, seed) if runs and can_learn else None,
        fit=fit,
        observed=seen,
        is_refuted=is_refuted,
    )


def _about_log(log: ChoiceLog) -> Iterator[str]:
    yield from filter(None, [repr(log), log.columns])
    if not log.has_users:
        yield "With no user column, each round counts as another person."
    yield "An item's position in a set is not modelled."


def _has_few_people(data: Ballots | ChoiceLog) -> bool:
    return (data.counts if isinstance(data, Ballots) else data.copies).sum() < _FEWEST_PEOPLE


def _modelled(
    log: ChoiceLog, k: int, model: Any, outside_share: float | None, seed: int
) -> tuple[Fit, Observed, bool]:
    """The model asked for; or the simplest, unless the logged sets refute it."""
    checked_share(log, outside_share)  # Refuse before fitting.
    usual = int(np.bincount(log.sizes, log.rounds).argmax())

    def is_small(size: int) -> bool:
        return math.comb(len(log.labels), size) * size <= _LARGEST_TABLE

    def tested(fit: Fit) -> tuple[Fit, Observed, bool]:
        """On the sets of k and, as those may be few, on the sets of the commonest size."""
        seen = observed(log, fit.environment(k, outside_share))
        is_refuted = seen.refutes_model
        if not is_refuted and usual != k and (is_small(usual) or not isinstance(seen.env, Table)):
            is_refuted = observed(log, fit.environment(usual, outside_share)).refutes_model
        return fit, seen, is_refuted

    if callable(model):
        return tested(model(log, seed=seed))
    fit, seen, is_refuted = tested(by_name(log, model, seed=seed))
    if model is None and log.rewards == "one_winner" and is_small(k) and is_refuted:
        richer = mixed_mnl(log, seed=seed), context_dependent(log, penalty=1, seed=seed)
        return tested(max(fit, *richer, key=lambda one: one.held_out))
    return fit, seen, is_refuted
