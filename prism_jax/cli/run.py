"""`prism-jax run`: simulate, print a summary, and save the result and a figure."""

import math
import time
from typing import TYPE_CHECKING, Annotated

import typer

from prism_jax.cli import options, output

if TYPE_CHECKING:
    import xarray as xr


def run(
    environment: Annotated[
        str,
        typer.Argument(
            help="camera, mnl, random_utility, preference_matrix or random_prism, as in the "
            "paper; or any model in prism_jax.envs with its parameters, as in "
            "flat_gap:n=16,k=4,gap=0.1."
        ),
    ],
    learner: Annotated[
        list[str] | None,
        typer.Option(
            "--learner",
            "-l",
            metavar="SPEC",
            help="Any name in prism_jax.learners, such as ucb (the default), thompson or "
            "kl-ucb; or with parameters, as in ucb:alpha=1. Repeat to compare.",
        ),
    ] = None,
    horizon: Annotated[int, options.count("Rounds in each run.")] = 100_000,
    runs: Annotated[int, options.count("Runs of each learner on each instance.")] = 1_000,
    seed: options.Seed = 0,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="step, leap, or auto for the faster.")
    ] = "auto",
    out: options.Folder = None,
    overwrite: options.Overwrite = False,
    plugin: options.Plugins = None,
) -> None:
    """Simulate learners on an environment; save the result and a figure."""

    from prism_jax.cli import specs
    from prism_jax.engine import simulate
    from prism_jax.plot import regret
    from prism_jax.plot.style import Page
    from prism_jax.studies.catalog import read_plugins

    own = read_plugins(plugin or ())
    env = specs.environment(environment, own)
    learners = [specs.learner(spec, own) for spec in learner or ["ucb"]]
    with output.claimed_folder(out, env.name, overwrite) as folder:
        began = time.perf_counter()
        compared = learners if len(learners) > 1 else learners[0]
        data = simulate(env, compared, horizon=horizon, runs=runs, seed=seed, method=method)
        seconds = time.perf_counter() - began

        data.to_netcdf(folder / output.UNFINISHED, engine="h5netcdf")
        (folder / output.UNFINISHED).replace(folder / output.RESULT)
        figure = Page()
        regret(data, ax=figure.subplots())
        figure.savefig(folder / output.FIGURE, dpi=300)
    print(_report(data, seconds))
    print(f"saved {folder / output.RESULT} and {folder / output.FIGURE}")


def _report(data: "xr.Dataset", seconds: float) -> str:
    from prism_jax.studies import summary
    from prism_jax.studies.samples import sample_counts

    heading = "{environment} (n = {n:,}, k = {k:,}): {counts}, {horizon:,} rounds, seed {seed}"
    rows = [("learner", "final regret", "95% interval", "ends on a best set")]
    for name, mean, low, high, share in summary(data).itertuples():
        decimals = max(1, 3 - math.floor(math.log10(mean or 1)))
        interval = "-" if math.isnan(low) else f"{low:,.{decimals}f} to {high:,.{decimals}f}"
        rows.append((name, f"{mean:,.{decimals}f}", interval, f"{share:.1%}"))
    widths = [max(map(len, column)) for column in zip(*rows)]
    table = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    rate = data.final_regret.size * data.attrs["horizon"] / seconds
    speed = f"{rate:,.0f} rounds per second on {data.device} ({seconds:.1f} s with compilation)"
    heading = heading.format(counts=sample_counts(data), **data.attrs)
    return "\n".join([heading, "", *table, "", speed])
