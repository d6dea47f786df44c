import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import prism_jax as pj
from prism_jax.cli import main

STUDY = """\
horizon = 3e2
runs = 5
learners = ["ucb", { name = "UCB", alpha = 0.5, label = "bold" }]
environment = { name = "flat-gap", n = 3, k = 2 }

[grid]
gap = [0.1, 0.2]
"""


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.toml").write_text(STUDY)


def test_a_study_file_gives_the_same_as_python(capsys):
    assert main(["sweep", "s.toml", "--dry-run"]) == 0
    assert "4 (2 gap x 2 learner), 5 runs each\nrounds  6e+03" in capsys.readouterr().out
    assert not Path("results").exists()
    assert main(["sweep", "s.toml", "--shard", "1/2"]) == main(["plot", "results/s"]) == 0
    assert "shards 0/2 are unfinished" in capsys.readouterr().err
    assert main(["sweep", "s.toml", "--csv", "runs.csv"]) == 0
    learners = {"ucb": pj.learners.UCB(), "bold": pj.learners.UCB(0.5)}
    flat = partial(pj.envs.flat_gap, 3, 2)
    expected = pj.sweep(flat, {"gap": [0.1, 0.2]}, learners, horizon=300, runs=5)
    xr.testing.assert_identical(pj.load("results/s"), expected)
    assert len(pd.read_csv("runs.csv")) == 20
    assert main(["sweep", "s.toml", "--csv", "runs.csv"]) == 2

    assert main(["plot", "results/s", "-s", "gap=1e-1"]) == main(["plot", "results/s"]) == 0
    assert {x.name for x in Path("results/s").glob("*.png")} == {
        "final.png",
        "final-2.png",
        "regret.png",
    }
    assert main(["plot", "results/s", "-s", "gap=7"]) == 2
    assert "gap must be one of 0.1, 0.2, not '7'" in capsys.readouterr().err


def test_line_ends_and_a_bom_change_nothing():
    Path("windows.toml").write_bytes(("\n" + STUDY).replace("\n", "\r\n").encode("utf-8-sig"))
    plain, windows = (pj.studies.read_study(name)[0] for name in ("s.toml", "windows.toml"))
    xr.testing.assert_identical(plain._outline, windows._outline)


def test_a_plugin_adds_only_its_own_names(capsys):
    Path("mine.py").write_text(
        "from os import system\nimport prism_jax as pj\n"
        "class Timid(pj.learners.UCB):\n    alpha: float = 9.0\n"
        "def coins(gap, k=2):\n    return pj.envs.flat_gap(3, k, gap)\n"
    )
    text = STUDY.replace('"ucb"', '"timid"').replace('"flat-gap", n = 3', '"coins"')
    Path("s.toml").write_text(text)
    assert main(["sweep", "s.toml"]) == 2
    assert main(["sweep", "s.toml", "--plugin", "mine.py"]) == 0
    assert "Timid(alpha=9.0)" in pj.load("results/s").learners
    assert main("run coins:gap=0.1 -l timid --horizon 9 --runs 1 --plugin mine.py".split()) == 0
    Path("s.toml").write_text(text.replace("coins", "system"))
    assert main(["sweep", "s.toml", "--plugin", "mine.py"]) == 2
    assert "unknown environment 'system'" in capsys.readouterr().err


def test_a_plugin_imports_its_neighbours_and_its_faults_name_their_line(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("own").mkdir()
    Path("own/neighbour.py").write_text("GAP = 7")
    Path("own/mine.py").write_text(
        "import neighbour, prism_jax as pj\n"
        "def coins():\n    return pj.envs.flat_gap(3, 2, neighbour.GAP)\n"
    )
    assert main(["run", "coins", "--plugin", "own/mine.py"]) == 2
    assert capsys.readouterr().err.endswith("(at own/mine.py, line 3)\n")


def test_several_environments_nested_models_and_cells():
    Path("s.toml").write_text(
        'runs = 2\nenvironment = ["camera", "mnl", { name = "ratings", env = "camera" }]\n'
        "cells = [{ alpha = 1, horizon = 10 }, { alpha = 2, horizon = 20 }]"
    )
    study, _ = pj.studies.read_study("s.toml")
    assert (study.cells, study.rounds) == (6, 180)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("horizon", "horizn", "unknown key 'horizn'; did you mean 'horizon'?"),
        ("runs", "Runs", "did you mean 'runs'?"),
        ("alpha", "alhpa", "did you mean 'alpha'?"),
        ("gap = [", "gapp = [", "did you mean 'gap'?"),
        ('"ucb"', '"thomson"', "did you mean 'Thompson'?"),
        ("runs = 5", "", "runs is missing"),
        ("runs = 5", 'runs = "5"', "runs must be a single number"),
        ("runs = 5", "runs: 5", "line 2"),
        ("[0.1, 0.2]", "0.1", "grid.gap should be a valid list"),
        ("k = 2", "k = 2, gap = 0.1", "both set and swept"),
        ("bold", "ucb", "lists ucb twice"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(old, new, message, capsys):
    Path("s.toml").write_text(STUDY.replace(old, new))
    assert main(["sweep", "s.toml"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: s.toml: ")
    assert message in line
    assert not Path("results").exists()
