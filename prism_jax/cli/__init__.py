"""The `prism-jax` command. JAX loads only when a subcommand runs, so that help is instant."""

import sys
import traceback
import warnings

import typer

from prism_jax.cli import check, fit, paper, plot, run, sweep

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for _command in run.run, sweep.sweep, plot.plot, check.check, fit.fit, paper.paper:
    app.command()(_command)


@app.callback(invoke_without_command=True)
def _overview(context: typer.Context) -> None:
    """Simulate combinatorial bandits whose rewards depend on the set shown."""
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: list[str] | None = None) -> int:
    """Run the command and return its exit status: 2, after one line, for bad input."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print("warning:", message, file=sys.stderr)
            return app(arguments, prog_name="prism-jax", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = error.format_message()
    except (ValueError, TypeError, OSError) as error:
        message = f"{error}{_place_in_plugin(error)}"
    print("error:", " ".join(message.split()), file=sys.stderr)
    return 2


def _place_in_plugin(error: BaseException | None) -> str:
    """The line of the user's own code that led to an error, if any did."""
    place = ""
    while error:
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__") == "prism_jax_plugin":
                place = f" (at {frame.f_code.co_filename}, line {line})"
        error = error.__cause__
    return place
