"""`prism-jax plot`: draw a stored result."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
        typer.Option("--select", "-s", metavar="NAME=VALUE", help="Keep one value. Repeatable."),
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

    from prism_jax.plot import final, regret, style
    from prism_jax.studies import load, samples

    out = out and output.free_file(out, overwrite)
    data = load(result)
    for choice in select or ():
        data = _selected(data, choice)
    swept = [name for name in samples.cell_labels(data) if name != "learner"]
    x = x or next((name for name in swept if data[name].size > 1), "t")
    figure = style.Page()
    if x == "t":
        regret(data, logx=logx, logy=logy, ax=figure.subplots())
    else:
        final(data, x, logx=logx, logy=logy, ax=figure.subplots())
    folder = result.expanduser() if result.expanduser().is_dir() else result.expanduser().parent
    out = out or output.unused_file(folder / f"{'regret' if x == 't' else 'final'}.png")
    figure.savefig(out, dpi=300, format=out.suffix[1:] or "png")
    print(f"saved {out}")


def _selected(data: "xr.Dataset", choice: str) -> "xr.Dataset":
    from prism_jax.core import checks
    from prism_jax.studies.samples import cell_labels

    name, _, text = choice.partition("=")
    values = data[checks.option("--select's name", name, cell_labels(data))]
    is_kept = values.values.astype(str) == ("None" if text == "none" else text)
    with suppress(ValueError):  # 1e5 is 100000.
        is_kept |= values.values == float(text)
    (kept,) = is_kept.nonzero()
    if not len(kept):
        known = ", ".join(dict.fromkeys(map(str, values.values)))
        raise ValueError(f"--select: {name} must be one of {known}, not {text!r}")
    return data.isel({values.dims[0]: kept[0] if len(kept) == 1 else kept})
