"""`prism-jax fit`: fit choice models to a log, and print or save the estimates."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from prism_jax.cli import options, output, reading


def fit(
    file: Annotated[Path, typer.Argument(help="A choice log or pairwise votes.")],
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "-m",
            metavar="SPEC",
            help="mnl, mixed_mnl, context_dependent or independent; or with parameters, as in "
            "mixed_mnl:groups=3. Repeat to compare. By default mnl, or independent if rounds have "
            "several choices.",
        ),
    ] = None,
    column: reading.Columns = None,
    none: reading.Nothing = None,
    skip: reading.Skip = None,
    held_out: Annotated[
        float, typer.Option(metavar="SHARE", help="The users or rounds to score a second fit on.")
    ] = 0.2,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A folder to save the estimates in, as CSV.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Fit choice models to a log of choices or votes."""
    from prism_jax.cli import specs
    from prism_jax.core.tables import write_csv
    from prism_jax.data import read_log
    from prism_jax.fit import by_name

    models: list[Any] = [specs.choice_model(spec) for spec in model or ()] or [by_name]
    log = read_log(file, **reading.keywords(column, none, skip))
    names = ["fit.csv"] if len(models) == 1 else [f"fit-{i + 1}.csv" for i in range(len(models))]
    with output.claimed_folder(out, "fit", overwrite, names) if out else nullcontext() as folder:
        results = [one(log, held_out=held_out, seed=seed) for one in models]
        print(*results, sep="\n\n")
        if folder is not None:
            for name, result in zip(names, results):
                write_csv(result.table().reset_index(), folder / name)
                print(f"saved {folder / name} ({result.name})")
