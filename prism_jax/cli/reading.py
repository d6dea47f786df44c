"""The options with which `check` and `fit` read a file."""

from typing import Annotated, Any

import typer

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        "-c",
        metavar="ROLE=NAME",
        help="A column whose name is not a usual one; repeat for more. Long logs have case, item "
        "and choice; wide ones choice and offered or shown (as offered=A,B,C); votes first, "
        "second and winner, or first_wins, second_wins, ties and both_bad. Any may have user.",
    ),
]
Nothing = Annotated[
    str | None,
    typer.Option("--none", help="The choice, item or winner that means no choice, as 'both bad'."),
]
Skip = Annotated[
    str | None, typer.Option("--skip", help="The choice or winner whose rounds to leave out.")
]


def keywords(columns: list[str] | None, none: str | None, skip: str | None) -> dict[str, Any]:
    """The keywords for `data.read`."""
    from prism_jax.data.columns import checked

    roles: dict[str, Any] = {}
    for text in columns or ():
        role, _, name = text.partition("=")
        role = role.strip().lower().replace("-", "_")
        if not name or role in roles:
            raise ValueError(f"--column must be ROLE=NAME, with each role once, not {text!r}")
        roles[role] = name
    checked(roles)
    return roles | {"none": none, "skip": skip}
