"""How regret grows with n, k, 1/gap and T."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from prism_jax.core import checks
from prism_jax.studies import samples
from prism_jax.studies.scaling_laws.bootstrap import Bootstrap
from prism_jax.studies.scaling_laws.law import fit_law
from prism_jax.studies.scaling_laws.points import (
    SIZES,
    apart,
    checked_names,
    known_terms,
    mean_of_runs,
    points_of,
    units,
    usable,
)
from prism_jax.studies.scaling_laws.regime import regimes
from prism_jax.studies.scaling_laws.report import Scaling
from prism_jax.studies.statistics import checked_level


def scaling(
    data: xr.Dataset,
    terms: str | Iterable[str] = ("n", "k", "1/gap", "ln T"),
    *,
    by: str | Iterable[str] | None = None,
    level: float = 0.95,
    tolerance: float = 0.05,
    resamples: int = 2000,
    seed: int = 0,
) -> Scaling:
    """Fit mean final regret as a constant times a power of each term, for each learner.

    The intervals cover Monte Carlo error alone. The result also reports the lack of fit, the
    exponents that the data cannot give, and the cells that are not in the log regime.

    Args:
        terms: From "n", "n - k", "k", "1/gap", "ln T", "T" and "T ln T", which use each
            environment's own n, k and gap; or any other swept number, such as "alpha".
        by: Swept names whose values are fitted apart, as learners are. By default the environment,
            and any name that differs between cells with the same n, k, gap and horizon.
        tolerance: In the log regime, R / ln T changes by less than this share as T grows tenfold.
    """
    level, data = checked_level(level), samples.checked(data)
    terms = checked_names("terms", terms, known_terms(data))
    if not terms or len(set(terms)) < len(terms):
        raise ValueError(f"terms must hold at least one name, and each once, not {terms}")
    by = None if by is None else checked_names("by", by, samples.cell_labels(data))
    tolerance = checks.number("tolerance", tolerance, 0, 1)
    resamples = checks.integer("resamples", resamples, 100, 10**6)
    seed = checks.seed(seed)

    everything = points_of(data, terms)
    cells, unit_count = units(everything.regret).shape
    size = 8 * resamples * (6 * cells + 2 * unit_count)
    checks.fits_in_memory(f"resampling {cells:,} cells", size, "ask for fewer resamples")
    points, left_out = usable(everything)
    if points.labels.empty:
        raise ValueError(f"data has no cell to fit; the first is left out as: {left_out[0]}")
    by = apart(points, terms) if by is None else list(dict.fromkeys(["learner", *by]))
    bootstrap = Bootstrap.of(unit_count, resamples, level, seed)

    table = regimes(points, bootstrap, tolerance).assign(fitted=np.nan)
    exponents, fits = {}, {}
    groups = points.labels.reset_index(drop=True).groupby(by, sort=False)
    for place, rows in groups:
        law = fit_law(points.take(rows.index), terms, bootstrap)
        table.loc[table.index[rows.index], "fitted"] = law.fitted
        exponents[place], fits[place] = law.exponents, {"cells": len(rows), **law.quality}
    table["regret"] = mean_of_runs(mean_of_runs(points.regret))
    table = everything.labels.join(table[["regret", "fitted", "drift", "regime"]])
    unused = (x for x in points.labels if x not in {*by, *terms, *SIZES})
    pooled = [x for x in unused if groups[x].nunique().max() > 1]
    result = Scaling(
        exponents=pd.concat(exponents, names=by),
        fits=pd.DataFrame(fits.values(), pd.DataFrame(fits.keys(), columns=by).set_index(by).index),
        cells=table.assign(left_out=left_out).set_index(list(everything.labels)),
        by=by,
        caption=f"{samples.sample_counts(data)}; {100 * level:g}% bootstrap intervals"
        + f"; pooled over {', '.join(pooled)}" * bool(pooled),
        assumes_log_regime=not {"T", "T ln T"} & set(terms),
    )
    if note := result.left_out_note():
        warnings.warn(note, stacklevel=2)
    if result.assumes_log_regime and table.regime.isin(["short", "linear"]).any():
        warnings.warn(result.regime_note(), stacklevel=2)
    return result
