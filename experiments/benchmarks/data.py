"""Reading and fitting preference data. Every time includes compilation.

    python experiments/benchmarks/data.py [FOLDER]

FOLDER holds public files (preflib/, choice-logs/, pairwise/). Without it only synthetic logs run.
"""

import gzip
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import jax
import numpy as np
import pandas as pd
from timing import seconds

import prism_jax as pj

MODELS = "mnl", "mixed_mnl", "context_dependent"
PUBLIC = {
    "choice-logs/SFwork.csv": {},
    "choice-logs/ModeCanada.csv.gz": {},
    "choice-logs/swissmetro.dat.gz": {"offered": ["TRAIN_AV", "SM_AV", "CAR_AV"], "skip": 0},
    "pairwise/llmfao-crowd-comparisons.csv": {},
    "pairwise/chatbotarena_20240814.json": {},
}


def write_log(path: Path, rounds: int, n: int, k: int = 5) -> None:
    """A long log: random sets of k out of n, and two groups who each choose by an MNL."""
    rng = np.random.default_rng(0)
    sets = np.sort(rng.integers(n - k + 1, size=(rounds, k))) + np.arange(k)
    liked = rng.normal(size=(2, n))[rng.integers(2, size=(rounds, 1)), sets]
    liked = np.pad(liked, [(0, 0), (0, 1)]) + rng.gumbel(size=(rounds, k + 1))
    chosen = liked.argmax(1, keepdims=True) == np.arange(k)
    columns = {"case": np.arange(rounds).repeat(k), "item": sets, "choice": 1 * chosen}
    pd.DataFrame({name: x.ravel() for name, x in columns.items()}).to_csv(path, index=False)


def read_and_fit(name: str, path: Path, models: tuple[str, ...], **options: object) -> None:
    logs = []
    times = {"read": seconds(lambda: logs.append(pj.data.read(path, **options)))}
    for model in models:
        jax.clear_caches()
        times[model] = seconds(partial(pj.fit.by_name, logs[0], model))
    print(
        f"{name}: " + ", ".join(f"{step} {time:.2f} s" for step, time in times.items()), flush=True
    )


def refuse(path: Path) -> None:
    with suppress(ValueError):
        pj.data.read(path)


def main(public: Path | None = None) -> None:
    if public is not None:
        ballots = partial(pj.envs.ballots, public / "preflib/00001-00000001.soi", 5)
        print(f"Dublin North, k = 5 (target 2 s): {seconds(ballots):.2f} s")
        for name, options in PUBLIC.items():
            read_and_fit(f"{name} (target 10 s a fit)", public / name, MODELS, **options)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for n, models in (20, MODELS), (1000, MODELS[:1]):
            for rounds in 10**5, 10**6:
                write_log(path, rounds, n)
                read_and_fit(f"{rounds:,} choices of 5 in {n:,} (target 30 s)", path, models)
        path = Path(folder, "huge.csv.gz")
        path.write_bytes(gzip.compress(bytes(2**24)) * 129)
        print(f"Refusing a gzip file that hides its size: {seconds(partial(refuse, path)):.2f} s")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
