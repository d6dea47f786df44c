"""CSV files in which users' text stays text."""

from pathlib import Path
from typing import Any

import pandas as pd


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Save the columns of `frame`, with a quote before text that a spreadsheet would execute."""
    text = frame.select_dtypes(exclude=["number", "bool"])
    safe = frame.assign(**{name: text[name].map(_as_text) for name in text})
    safe.rename(columns=_as_text).to_csv(path, index=False)


def _as_text(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r"))
    return f"'{value}" if is_formula else value
