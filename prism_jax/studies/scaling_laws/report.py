"""A fitted scaling law, and its description in words."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

_LISTED = 6
_MISFIT = 2  # A misfit of so many times the Monte Carlo noise is not that noise.
_VERDICTS = {
    "linear": "Regret grows about linearly in {}, which a longer horizon may not cure.",
    "short": "The horizon is too short for the log regime in {}.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Scaling:
    """Exponents of regret, from one fit for each combination of the names in `by`.

    Attributes:
        exponents: For each fit and term, the `exponent` and its interval from `low` to `high`. They
            are NaN if the data cannot give them, and `note` says why.
        fits: For each fit, its number of `cells`; the `misfit`, which is the root mean square
            residual of ln R; the Monte Carlo `noise` in ln R; and the `worst` factor by which it
            misses a point.
        cells: For each cell, its mean `regret`, the `fitted` one, the `drift` of R / ln T as T
            grows tenfold, its `regime` ("log", "short", "linear" or "unclear"), and what was
            `left_out`.
    """

    exponents: pd.DataFrame
    fits: pd.DataFrame
    cells: pd.DataFrame
    by: list[str]
    caption: str
    assumes_log_regime: bool

    def __repr__(self) -> str:
        terms = self.exponents.index.get_level_values("term").unique()
        lines = [f"Exponents of regret: {self.caption}"]
        for i, (place, quality) in enumerate(self.fits.iterrows()):
            rows = self.exponents.iloc[i * len(terms) : (i + 1) * len(terms)]
            lines += ["", f"{_named(self.by, place)} ({quality.cells:,.0f} cells)"]
            width = max(map(len, terms))
            lines += [f"  {x:{width}}  {_exponent(row)}" for x, row in zip(terms, rows.iloc)]
            lines += [f"  {line}" for line in _quality(quality)]
        notes = [self.regime_note() * self.assumes_log_regime, self.left_out_note()]
        return "\n\n".join(["\n".join(lines), *filter(None, notes)])

    def regime_note(self) -> str:
        """Which cells are not known to be in the log regime."""
        used = self.cells.dropna(subset="regime")
        unclear, lines = (used.regime == "unclear").sum(), []
        for regime, verdict in _VERDICTS.items():
            drift = used.drift[used.regime == regime].sort_values(key=abs, ascending=False)
            if len(drift):
                lines += [
                    verdict.format(f"{len(drift):,} of {len(used):,} cells")
                    + " As T grows tenfold, R / ln T changes by:",
                    _listed(drift.map("{:+,.0%}".format)),
                ]
        if unclear:
            lines += [
                f"Whether {unclear:,} of {len(used):,} cells are in the log regime is unclear; "
                "sweep ten times their horizon too, or more runs."
            ]
        return "\n".join(lines) or f"All {len(used):,} cells are in the log regime."

    def left_out_note(self) -> str:
        """Which cells, or parts of them, the fit could not use; empty if it used all."""
        reasons = self.cells.left_out[self.cells.left_out != ""]
        heading = f"Left out of the fit, in {len(reasons):,} of {len(self.cells):,} cells:"
        return f"{heading}\n{_listed(reasons)}" * bool(len(reasons))


def _exponent(row: pd.Series) -> str:
    if row.note:
        return row.note
    interval = f"{row.low:.3f} to {row.high:.3f}" if np.isfinite(row.low) else "too few samples"
    return f"{row.exponent:6.3f}  ({interval})"


def _quality(fit: pd.Series) -> list[str]:
    if np.isnan(fit.misfit):
        return ["There are too few cells to check the fit."]
    noise = f"{fit.noise:.3f}" if np.isfinite(fit.noise) else "unknown"
    lines = [
        f"Misfit in ln R {fit.misfit:.3f}, noise {noise}; worst by a factor of {fit.worst:.2f}."
    ]
    if fit.misfit > _MISFIT * fit.noise + 1e-9:
        lines += ["This is no exact power law: the exponents are averages over these cells."]
    return lines


def _named(names: list[str], place: object) -> str:
    values = place if isinstance(place, tuple) else (place,)
    texts = (f"{x:,.14g}" if isinstance(x, Real) else str(x) for x in values)
    pairs = zip(names, texts)
    return ", ".join(
        f"{name} = " * (name not in ("learner", "environment")) + x for name, x in pairs
    )


def _listed(texts: pd.Series) -> str:
    names = list(map(str, texts.index.names))
    lines = [f"  {_named(names, place)}: {text}" for place, text in texts[:_LISTED].items()]
    more = len(texts) - _LISTED
    return "\n".join(lines + [f"  and {more:,} more, in .cells"] * (more > 0))
