"""Results as tidy tables."""

import os

import pandas as pd
import xarray as xr

from prism_jax.core.tables import write_csv
from prism_jax.studies.samples import require_result


def tidy(data: xr.Dataset, *, curves: bool = False) -> pd.DataFrame:
    """A row for each run, with a column for each swept name and each of its single numbers.

    With `curves`, a row for each run and checkpoint. Missing runs keep a row, not `completed`.
    """
    require_result(data)
    dims = (data.regret if curves else data.final_regret).dims
    frame = data.drop_dims(set(data.dims) - set(dims)).to_dataframe(dims).reset_index()
    if curves:  # A horizon has no regret at the checkpoints of others.
        frame = frame[frame.regret.notna() | frame.final_regret.isna()].reset_index(drop=True)
    return frame


def to_csv(data: xr.Dataset, path: str | os.PathLike[str], *, curves: bool = False) -> None:
    """Save `tidy`'s table. Names that a spreadsheet would execute get a quote in front."""
    write_csv(tidy(data, curves=curves), os.fspath(path))
