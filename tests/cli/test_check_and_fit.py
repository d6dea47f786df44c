import shlex
from pathlib import Path

import matplotlib.image
import pandas as pd
import pytest

import prism_jax as pj
from prism_jax.cli import main, specs
from prism_jax.reports.diagnosis import diagnose


@pytest.fixture(autouse=True)
def in_folder_with_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("x.soi").write_bytes(pj.data.sample("ballots").read_bytes())
    Path("x.csv").write_text("p;q;won\n=1+1;b;p\n=1+1;b;p\nb;=1+1;p\nb;c;q\nb;c;p\nc;=1+1;?\n")


COLUMNS = "-c first=p -c second=q -c winner=won --skip ?"
READING = {"first": "p", "second": "q", "winner": "won", "skip": "?"}


def command(line):
    return main(shlex.split(line))


def test_check_of_an_environment(capsys):
    assert command("check flat_gap:n=16,k=4,gap=0.1,violation=0.05") == 0
    assert repr(pj.theory.check(pj.envs.flat_gap(16, 4, 0.1, 0.05))) in capsys.readouterr().out
    assert not Path("results").exists()
    assert command("check camera --horizon 1e4") == 0
    env, out = pj.envs.paper("camera"), capsys.readouterr().out
    assert repr(pj.theory.consistency(env)) in out
    assert f"10,000 rounds by {pj.theory.regret_bound(env, 10**4):.3g}" in out
    assert command("check random_prism:n=4,k=2,instances=3") == 0


def test_check_of_a_file_prints_and_saves_what_python_computes(capsys):
    assert command("check x.soi -k 2 --top 2 --runs 0 --seed 3 --out here") == 0
    expected = repr(diagnose("x.soi", 2, top=2, runs=0, seed=3))
    assert capsys.readouterr().out.startswith(expected)
    assert Path("here/diagnosis.txt").read_text() == expected + "\n"
    assert matplotlib.image.imread("here/diagnosis.png").std() > 0.05
    assert command("check x.soi -k 3 --runs 0 --out here") == 2
    assert Path("here/diagnosis.txt").read_text() == expected + "\n"


@pytest.mark.exhaustive
def test_a_log_is_fitted_checked_and_made_an_environment(capsys):
    fit = pj.fit.mnl(pj.data.read("x.csv", **READING), penalty=1)
    assert command(f"fit x.csv {COLUMNS} -m MNL:penalty=1 --out here") == 0
    assert repr(fit) in capsys.readouterr().out
    saved = pd.read_csv("here/fit.csv")
    assert saved["item"].tolist() == ["'=1+1", "b", "c"]
    assert saved.utility.values == pytest.approx(fit.utilities)
    assert command(f"fit x.csv {COLUMNS} --out here") == 2

    assert command(f"check x.csv -k 2 {COLUMNS} --outside-share 0.3 --runs 0 -m mnl:penalty=1") == 0
    assert repr(pj.theory.check(fit.environment(2, 0.3))) in capsys.readouterr().out
    spec = "fitted:path='x.csv',k=2,outside_share=0.3,first=p,second=q,winner=won,skip='?'"
    assert specs.environment(spec).value == pj.fit.mnl(fit.log).environment(2, 0.3).value


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check x.soi", "as in -k 3"),
        ("check y.soi -k 2", "no file y.soi"),
        ("check mnl -k 2", "an environment takes no -k"),
        ("check mnl --top 2", "--top is for a data file"),
        ("check x.soi -k 6", "from 1 to 5, not 6"),
        ("check x.soi -k 2 --top 0", "top must be from 1"),
        ("check x.soi -k 2 --none 0", "none is not an option"),
        ("check x.soi -k 2 --outside-share 0.1", "not ballots"),
        (f"check x.csv -k 2 {COLUMNS}", "every set is worth 1"),
        (f"check x.csv -k 2 {COLUMNS} --outside-share 30", "outside_share must be from"),
        (f"check x.csv -k 2 {COLUMNS} --top 2", "top is for ballots"),
        ("fit x.soi", "holds ballots"),
        ("fit x.csv", "found no header"),
        ("fit x.csv -c first", "ROLE=NAME"),
        ("fit x.csv -c none=1", "unknown column role"),
        ("fit x.csv -m logit", "unknown model 'logit'"),
        ("fit x.csv -m mnl:groups=2", "mnl takes penalty, not groups"),
        (f"fit x.csv {COLUMNS} --held-out 1", "held_out must be from 0 to 0.9"),
        (f"fit x.csv {COLUMNS} -m independent", "just one choice"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(line, message, capsys):
    assert command(line) == 2
    out, err = capsys.readouterr()
    assert not out
    assert err.count("\n") == 1
    assert message in err
    assert not list(Path().glob("results/*"))
