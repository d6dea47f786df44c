"""`prism-jax plot`: draw a stored result."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from prism_jax.cli import options, output

if TYPE_CHECKING:
    import xarray as xr


def plot(
    result: Annotated[Path, typer.Argument(help="A folder from `sweep` or `run`, or a .nc file.")],
    x: Annotated[
        str | None,
        typer.Option(
            "--x",
            "-x",
            metavar="NAME",
            help="Draw final regret against this swept name, or with t the regret curves. By "
            "default the first swept name, if there is one.",
        ),
    ] = None,
    select: Annotated[
        list[str] | None,
        typer.Option(
            "--select", "-s", metavar="NAME=VALUE", help="Keep this value. Repeat it to keep more."
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option("--by", metavar="NAME", help="A panel for each value of this swept name."),
    ] = None,
    band: Annotated[
        str | None,
        typer.Option(
            "--band", metavar="KIND", help="Draw curves with this band: ci, sd, quantiles or none."
        ),
    ] = None,
    logx: Annotated[bool, typer.Option("--logx", help="A logarithmic x axis.")] = False,
    logy: Annotated[bool, typer.Option("--logy", help="A logarithmic y axis.")] = False,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="A .png, .pdf or .svg file. By default by the result."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw a stored simulation or sweep, finished or not."""

    from prism_jax.core import checks
    from prism_jax.plot import final, panels, regret, style
    from prism_jax.studies import load, samples

    out = out and output.free_file(out, overwrite)
    data = _selected(load(result), select or [])
    swept = [name for name in samples.cell_labels(data) if name not in ("learner", by)]
    x = x or next((name for name in swept if len(set(data[name].values)) > 1 and not band), "t")
    look: dict[str, Any] = {"logx": logx, "logy": logy}
    if band is not None:
        if x != "t":
            raise ValueError(f"--band is for regret curves; drop it, or use -x t and not -x {x}")
        kind = checks.option("--band", band.lower(), ["ci", "sd", "quantiles", "none"])
        look["band"] = None if kind == "none" else kind
    if by is not None:
        figure = panels(data, by, None if x == "t" else x, **look)
    elif x == "t":
        regret(data, ax=(figure := style.Page()).subplots(), **look)
    else:
        final(data, x, ax=(figure := style.Page()).subplots(), **look)
    folder = result.expanduser() if result.expanduser().is_dir() else result.expanduser().parent
    out = out or output.unused_file(folder / f"{'regret' if x == 't' else 'final'}.png")
    figure.savefig(out, dpi=300, format=out.suffix[1:] or "png")
    print(f"saved {out}")


def _selected(data: "xr.Dataset", choices: list[str]) -> "xr.Dataset":
    """The cells that have, for each name, any of the values chosen for it."""
    from prism_jax.core import checks
    from prism_jax.studies.samples import cell_labels

    by_name: dict[str, Any] = {}
    for name, _, text in (choice.partition("=") for choice in choices):
        values = data[checks.option("--select's name", name, cell_labels(data))].values
        is_kept = values.astype(str) == ("None" if text == "none" else text)
        with suppress(ValueError):  # 1e5 is 100000.
            is_kept |= values == float(text)
        if not is_kept.any():
            known = ", ".join(dict.fromkeys(map(str, values)))
            hint = "; repeat --select to keep several" * ("," in text)
            raise ValueError(f"--select: {name} must be one of {known}, not {text!r}{hint}")
        by_name[name] = by_name.get(name, False) | is_kept
    by_dim: dict[Any, Any] = {}
    for name, is_kept in by_name.items():  # In a list of cells, names share a dimension.
        (dim,) = data[name].dims
        by_dim[dim] = by_dim.get(dim, True) & is_kept
        if not by_dim[dim].any():
            raise ValueError(f"--select: no cell has {' and '.join(choices)}; drop one of them")
    return data.isel(by_dim)
