"""How often the steps in the proof of Theorem 3 hold on simulated runs, and by how much."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from prism_jax.core import TIE_TOLERANCE, Environment, checks
from prism_jax.engine import simulate
from prism_jax.learners import UCB
from prism_jax.theory import bounds, models
from prism_jax.theory.models import Floats
from prism_jax.theory.prism import Check, check
from prism_jax.theory.recorders import LeastSlacks, LossesAbove, Slacks, stopping_times

_RADII, _RHO, _BOUND = "confidence radii", "of rho", "of the bound"
_CLAIMS = {
    "Lemma 5": ("best arms' indices stay above their means", _RADII),
    "Lemma 6, upper": ("no benched index is above rho", _RHO),
    "Lemma 6, lower": ("none is below rho (1 - 1/N)", _RHO),
    "Lemma 7": ("few wrong sets up to each t_l", _BOUND),
    "Lemma 8": ("regret is bounded by those counts", _BOUND),
    "Lemma 9": ("reward sums stay near their means", _RADII),
    "Corollary 10": ("indices stay above past means", _RADII),
    "Corollary 11": ("and within two radii of them", _RADII),
    "Lemma 12": ("a_1 to a_l are shown after t_l", _RADII),
    "Lemma 13, first": ("rho cannot stay high for long", _BOUND),
    "Lemma 13, second": ("the same, by the other arms' pulls", _BOUND),
}
_ROUNDING = TIE_TOLERANCE + 2.0**-20  # Indices this close tie, after a few float32 roundings.


@dataclass(frozen=True, eq=False, repr=False)
class Lemmas:
    """`slack` has a row for each run and a column for each claim: the closest that the run came
    to breaking it, negative if it did, and inf if the claim never applied. `data` holds the runs,
    and `uncovered` any reasons why the paper's proof does not apply.
    """

    env: Environment
    alpha: float
    slack: pd.DataFrame
    data: xr.Dataset
    uncovered: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """For each claim: the share of runs in which it `held`, the share in which it `applied`
        at all, and the least and the median slack of those.
        """
        applied = self.slack.where(self.slack < np.inf)
        columns = {
            "says": {claim: says for claim, (says, _) in _CLAIMS.items()},
            "held": (self.slack >= 0).mean(),
            "applied": applied.notna().mean(),
            "least_slack": applied.min(),
            "median_slack": applied.quantile(0.5),
            "unit": {claim: unit for claim, (_, unit) in _CLAIMS.items()},
        }
        return pd.DataFrame(columns).rename_axis("claim")

    def __repr__(self) -> str:
        runs, horizon = len(self.slack), self.data.attrs["horizon"]
        share, slack = "{:.2%}".format, "{:.3g}".format
        formats = {"held": share, "applied": share, "least_slack": slack, "median_slack": slack}
        reasons = " and ".join(self.uncovered)
        promise = (
            f"The paper promises each in {share(1 - 2 / horizon)} of runs, and Lemma 6 in all."
        )
        return "\n".join(
            [
                f"Algorithm 1 (alpha = {self.alpha:g}) on {self.env.name}: "
                f"{runs:,} runs of {horizon:,} rounds",
                self.table.to_string(formatters=formats, na_rep="-", index_names=False),
                f"The paper's proof does not cover this case: {reasons}." if reasons else promise,
            ]
        )


def lemmas(
    env: Environment,
    *,
    horizon: int = 10_000,
    runs: int = 2_000,
    alpha: float = 2.0,
    seed: int = 0,
    progress: bool | None = None,
) -> Lemmas:
    """Run Algorithm 1 and test Lemmas 5 to 9, 12 and 13 and Corollaries 10 and 11 on every round.

    It also runs where the proof does not apply, to show which step gives way. Lemma 13's second
    inequality is read as its proof has it, with Q(a_l) for the arms outside the best set.
    """
    horizon = checks.integer("horizon", horizon, 2, checks.MAX_STEPS)
    learner = UCB(checks.number("alpha", alpha, 1e-6))
    model = models.form(models.single(env))
    verdict = check(model)
    arms, levels = bounds.best_arms(verdict)
    means, is_best = np.zeros(env.n), np.isin(np.arange(env.n), arms)
    means[arms] = levels
    record = {
        **stopping_times(levels, is_best),
        "losses": LossesAbove(levels, means, is_best),
        "slacks": LeastSlacks(model._replace(name="", labels=()), means, is_best),
    }
    data = simulate(
        env,
        learner,
        horizon=horizon,
        runs=runs,
        seed=seed,
        checkpoints=1,
        record=record,
        progress=progress,
    )
    slack = _slack(verdict, data.isel(t=-1), learner.alpha * math.log(horizon))
    outside = {
        "PRISM fails": not verdict,
        "best sets tie": verdict.best_sets.count > 1,
        "alpha is under 2": learner.alpha < 2,
    }
    uncovered = tuple(reason for reason, applies in outside.items() if applies)
    return Lemmas(env, learner.alpha, slack, data.drop_vars(record), uncovered)


def _slack(verdict: Check, end: xr.Dataset, exploration: float) -> pd.DataFrame:
    env, least = verdict.env, Slacks(*end.slacks.values.T.astype(float))
    upper, lower = (
        np.where(abs(slack) <= _ROUNDING, 0, slack)
        for slack in (least.lemma6_upper, least.lemma6_lower)
    )
    rounds, on_best = end.t_l.values.astype(float), end.t_l_prime.values.astype(float)
    mistakes, q = rounds - on_best, bounds.best_arms(verdict)[1]
    regret, missed, missed_means = end.losses.values.swapaxes(0, 1)

    # Lemma 13's sums over all arms and rounds are t_l times the best value, less the regret.
    def root(count: Floats) -> Floats:
        return env.bound * np.sqrt(4 * exploration * env.k * env.n * count)

    earlier = (q * mistakes).cumsum(1) - q * mistakes.cumsum(1)
    first = bounds.leads(q) * rounds + regret - earlier - env.n * q
    second = regret + q * missed - missed_means - env.n * q
    allowed_regret = bounds.allowed_regret(verdict, exploration, mistakes)
    slacks = (
        least.lemma5,
        upper,
        lower,
        _unused(mistakes, bounds.allowed_mistakes(verdict, exploration)),
        _unused(end.final_regret.values[:, None], allowed_regret[:, None]),
        least.lemma9,
        least.corollary10,
        least.corollary11,
        least.lemma12,
        _unused(first, root(rounds - np.arange(1, env.k + 1) / env.k * on_best)),
        _unused(second, root(mistakes)),
    )
    return pd.DataFrame(dict(zip(_CLAIMS, slacks))).rename_axis("run")


def _unused(used: Floats, allowed: Floats) -> Floats:
    """For each run, the least share of what is `allowed` that is left."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(used > 0, 1 - used / allowed, 1).min(1)
