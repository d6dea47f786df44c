"""Write the synthetic samples in prism_jax/data/samples. No real person's preferences are in them.

Two groups of made-up people choose among fruit. The larger likes both citrus fruits, so those
take each other's picks: an orange earns less beside a mandarin than in the best set.
"""

import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "prism_jax/data/samples"
FRUIT = np.array(["Apple", "Cherry", "Mandarin", "Orange", "Plum"])
SHARES = [0.7, 0.3]
WEIGHTS = np.array([[0.1, 0.05, 4, 6, 0.1], [0.5, 3, 0.02, 0.02, 0.3]])
TITLE = "Synthetic data, made by experiments/make_samples.py"


def utilities(rng: np.random.Generator, groups: np.ndarray) -> np.ndarray:
    """Each fruit's utility for each person, less that of choosing nothing."""
    noise = rng.gumbel(size=(len(groups), len(FRUIT) + 1))
    return np.log(WEIGHTS[groups]) + noise[:, 1:] - noise[:, :1]


def ballots(rng: np.random.Generator, voters: int = 2_000) -> str:
    liked = utilities(rng, rng.choice(2, voters, p=SHARES))
    orders = Counter(",".join(str(i + 1) for i in np.argsort(-u) if u[i] > 0) for u in liked)
    header = {"TITLE": TITLE, "DATA TYPE": "soi", "MODIFICATION TYPE": "synthetic"}
    header |= {"NUMBER ALTERNATIVES": len(FRUIT), "NUMBER VOTERS": voters}
    header |= {f"ALTERNATIVE NAME {i + 1}": name for i, name in enumerate(FRUIT)}
    lines = [f"# {key}: {value}" for key, value in header.items()]
    lines += [f"{count}: {order}".strip() for order, count in orders.most_common()]
    return "\n".join(lines) + "\n"


def choices(rng: np.random.Generator, rounds: int = 20_000) -> pd.DataFrame:
    """Wide: sets of two or three, with a count for each outcome."""
    sets = [np.isin(range(5), arms) for k in (2, 3) for arms in combinations(range(5), k)]
    offered = rng.choice(sets, rounds)
    liked = np.where(offered, utilities(rng, rng.choice(2, rounds, p=SHARES)), -np.inf)
    frame = pd.DataFrame(offered.astype(int), columns=FRUIT)
    frame["choice"] = np.where(liked.max(1) > 0, FRUIT[liked.argmax(1)], "none")
    return frame.value_counts().sort_index().reset_index()


def votes(rng: np.random.Generator, users: int = 40, each: int = 12) -> pd.DataFrame:
    pairs = rng.random((users * each, len(FRUIT))).argsort(1)[:, :2]
    liked = utilities(rng, rng.choice(2, users, p=SHARES).repeat(each))
    left, right = np.take_along_axis(liked, pairs, 1).T
    outcomes = [np.maximum(left, right) < 0, abs(left - right) < 0.3, left > right]
    return pd.DataFrame(
        {
            "user": np.arange(users).repeat(each) + 1,
            "left": FRUIT[pairs[:, 0]],
            "right": FRUIT[pairs[:, 1]],
            "winner": np.select(outcomes, ["both bad", "tie", "left"], "right"),
        }
    )


def main(folder: Path = FOLDER) -> None:
    rng = np.random.default_rng(0)
    (folder / "synthetic-ballots.soi").write_text(ballots(rng), "utf-8", newline="\n")
    for make in choices, votes:
        text = f"# {TITLE}\n" + make(rng).to_csv(index=False, lineterminator="\n")
        (folder / f"synthetic-{make.__name__}.csv").write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
