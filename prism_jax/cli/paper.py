"""`prism-jax paper`: the paper's figures and tables, with the data beside them."""

from typing import Annotated

import typer

from prism_jax.cli import options, output


def paper(
    quick: Annotated[
        bool, typer.Option("--quick", help="Fewer runs, rounds and environments.")
    ] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Longer and more runs; needs a GPU.")
    ] = False,
    seed: options.Seed = 0,
    out: options.Folder = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Reproduce the paper's figures and tables, in under ten minutes on two cores."""
    if quick and full:
        raise ValueError("--quick and --full are different sizes; pass at most one")
    from prism_jax.reports.paper import report

    size = "quick" if quick else "full" if full else "default"
    with output.claimed_folder(out, "paper", overwrite, report.FILES) as folder:
        print(report.paper(folder, size=size, seed=seed, overwrite=overwrite))
    print(f"\nsaved the figures (PDF and PNG) and their data (CSV) in {folder}")
