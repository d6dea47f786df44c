"""`prism-jax sweep`: run a study file, or carry on with it."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from prism_jax.cli import options, output


def sweep(
    study: Annotated[Path, typer.Argument(help="A TOML study file.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The folder. By default the file's own, or results/NAME."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the cells, rounds, memory and disk, and stop.")
    ] = False,
    plugin: options.Plugins = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="i/N", help="Compute part i of N, counting from 0.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Also save a row for each run here.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run a study file's sweep, keeping every finished run. Repeat it to carry on."""
    from prism_jax import studies

    part = None if shard is None else _shard(shard)
    csv = csv and output.free_file(csv, overwrite)
    checked, folder = studies.read_study(study, plugin or ())
    print(checked, flush=True)
    if dry_run:
        if checked.impossible:
            print(checked.left_empty())
        return
    folder = out or folder
    with nullcontext() if scheduler is None else _client(scheduler) as client:
        data = checked.run(folder, client=client, shard=part)
    if part is None:
        print(f"\n{studies.summary(data).to_string(float_format='{:,.6g}'.format, max_rows=200)}\n")
    if csv:
        studies.to_csv(data, csv)
    print(f"saved {f'shard {shard} in ' if shard else ''}{folder}{f' and {csv}' if csv else ''}")


def _shard(text: str) -> tuple[int, int]:
    from prism_jax.studies.sweeping.sweeps import checked_shard

    try:
        number, count = map(int, text.split("/"))
    except ValueError:
        raise ValueError(f"--shard must be i/N, such as 0/8, not {text!r}") from None
    return checked_shard((number, count))


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install prism-jax[cluster]") from None
    return Client(address)
