"""`prism-jax check`: whether PRISM holds, for a model or for the people in a data file."""

from pathlib import Path
from typing import Annotated

import typer

from prism_jax.cli import options, output, reading

REPORT, FIGURE = "diagnosis.txt", "diagnosis.png"


def check(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            help="An environment as for run, such as mnl or flat_gap:n=16,k=4,gap=0.1; or, with "
            "-k, a file of ballots, choices or votes."
        ),
    ],
    k: Annotated[
        int | None, options.count("The size of a set; needed for a file.", "-k", "--k")
    ] = None,
    top: Annotated[
        int | None, options.count("For ballots: only so many ranks are acceptable.")
    ] = None,
    outside_share: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="For a log in which every round has a choice: the share of visits with none.",
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="SPEC", help="For a log: as in fit.")
    ] = None,
    column: reading.Columns = None,
    none: reading.Nothing = None,
    skip: reading.Skip = None,
    resamples: Annotated[int, options.count("Fresh draws of the people; 0 for none.")] = 100,
    horizon: Annotated[
        int, options.count("Rounds in each run, or for Theorem 3's bound.")
    ] = 1_000_000,
    runs: Annotated[int, options.count("Simulated runs; 0 for none.")] = 32,
    seed: options.Seed = 0,
    out: options.Folder = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Say whether PRISM holds for an environment, or for the people in a data file."""
    if k is None:
        _refuse_file_options(context, source)
        print(_of_environment(source, horizon))
        return

    from matplotlib.figure import Figure

    from prism_jax.cli import specs
    from prism_jax.data import read
    from prism_jax.reports.diagnosis import diagnose

    if not Path(source).expanduser().is_file():
        raise ValueError(f"there is no file {source}; an environment takes no -k, as in mnl")
    fit = None if model is None else specs.choice_model(model)
    data = read(source, **reading.keywords(column, none, skip))
    with output.claimed_folder(out, "check", overwrite, (REPORT, FIGURE)) as folder:
        diagnosis = diagnose(
            data,
            k,
            top=top,
            model=fit,
            outside_share=outside_share,
            resamples=resamples,
            horizon=horizon,
            runs=runs,
            seed=seed,
        )
        (folder / REPORT).write_text(f"{diagnosis!r}\n", encoding="utf-8")
        diagnosis.figure(Figure()).savefig(folder / FIGURE, dpi=200)
    print(f"{diagnosis!r}\n\nsaved {folder / REPORT} and {folder / FIGURE}")


def _refuse_file_options(context: typer.Context, source: str) -> None:
    given = [
        option.opts[0]
        for option in context.command.params[1:]
        if context.params[str(option.name)] not in (option.default, None, ())
        and option.name != "horizon"
    ]
    if "=" not in source and Path(source).suffix:
        raise ValueError(f"to check the file {source}, give the size of a set, as in -k 3")
    if given:
        raise ValueError(f"{given[0]} is for a data file, which also needs -k")


def _of_environment(spec: str, horizon: int) -> str:
    from prism_jax import theory
    from prism_jax.cli import specs
    from prism_jax.core import checks

    horizon, env = checks.integer("horizon", horizon, 1, 10**18), specs.environment(spec)
    parts = [repr(verdict := theory.check(env))]
    if env.instances is None:
        parts.append(repr(theory.consistency(env)))
        if verdict.holds:
            bound = theory.regret_bound(env, horizon)
            parts.append(
                f"Theorem 3 bounds Algorithm 1's regret in {horizon:,} rounds by {bound:.3g}"
            )
    return "\n\n".join(parts)
