"""How much to simulate. The paper states no horizon, so all of these are ours."""

from typing import NamedTuple

from prism_jax.envs import PAPER_NAMES


class Effort(NamedTuple):
    horizon: int
    runs: int


class Size(NamedTuple):
    """`cell_seconds` limits a cell of Table 1, in nominal seconds of one CPU core: a learner gets
    fewer runs to stay within the first, and a shorter horizon to stay within the second.
    """

    name: str
    figure3: Effort
    table1: Effort
    theorem4: Effort
    lemmas: Effort
    cell_seconds: tuple[float, float]
    figure3_on: tuple[str, ...] = PAPER_NAMES[1:]
    table1_on: tuple[str, ...] = (*PAPER_NAMES, "mixed_mnl")
    lemmas_on: tuple[str, ...] = PAPER_NAMES
    learners: tuple[str, ...] | None = None  # Of Table 1; None is all of them.
    arms: tuple[int, ...] = (6, 12, 24, 48)
    gaps: tuple[float, ...] = (0.4, 0.2, 0.1, 0.05)


SIZES = {
    "quick": Size(
        "quick",
        figure3=Effort(10**5, 256),
        table1=Effort(10**4, 64),
        theorem4=Effort(3 * 10**5, 64),
        lemmas=Effort(10**4, 1_000),
        cell_seconds=(0, 2),
        table1_on=("camera", "preference_matrix", "mixed_mnl"),
        lemmas_on=("camera",),
    ),
    "default": Size(
        "default",
        figure3=Effort(10**6, 1_000),
        table1=Effort(10**5, 1_000),
        theorem4=Effort(10**6, 128),
        lemmas=Effort(10**4, 2_000),
        cell_seconds=(1.5, 13),
    ),
    "full": Size(
        "full",
        figure3=Effort(10**7, 1_000),
        table1=Effort(10**6, 1_000),
        theorem4=Effort(10**7, 1_000),
        lemmas=Effort(10**6, 10_000),
        cell_seconds=(20_000, 20_000),
        arms=(6, 12, 24, 48, 96, 192),
        gaps=(0.4, 0.2, 0.1, 0.05, 0.025, 0.0125),
    ),
}
TITLES = {
    "camera": "Camera",
    "mnl": "Multinomial Logit",
    "random_utility": "Random Utility",
    "preference_matrix": "Preference Matrix",
    "random_prism": "Random PRISM",
    "mixed_mnl": "Mixed MNL (ours)",
}
