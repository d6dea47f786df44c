from pathlib import Path

import matplotlib.image
import pytest
import xarray as xr
from support import UCB

import prism_jax as pj
from prism_jax.cli import main, output, specs

QUICK = "--horizon 1e3 --runs 20"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(line):
    return main(line.split())


def test_run_prints_and_saves_what_python_computes(capsys):
    assert command(f"run camera {QUICK} --seed 5 -l ucb -l uniform") == 0
    env, learners = pj.envs.paper("camera"), [UCB, pj.learners.Uniform()]
    expected = pj.simulate(env, learners, horizon=1000, runs=20, seed=5)
    xr.testing.assert_identical(xr.load_dataset("results/camera/result.nc"), expected)
    assert matplotlib.image.imread("results/camera/regret.png").std() > 0.05
    out, err = capsys.readouterr()
    mean, low, high, share = pj.summary(expected).loc["UCB"]
    assert f"UCB {mean:.2f} {low:.2f} to {high:.2f} {share:.1%}" in " ".join(out.split())
    assert "rounds per second" in out
    assert not err


def test_an_earlier_result_is_replaced_only_on_request(capsys):
    first = Path("results/camera/result.nc")
    assert command(f"run camera {QUICK}") == 0
    saved = first.read_bytes()
    assert command(f"run camera {QUICK} --seed 1") == 0
    assert xr.load_dataset("results/camera-2/result.nc").seed == 1
    assert command(f"run camera {QUICK} --out results/camera") == 2
    assert "--overwrite" in capsys.readouterr().err
    assert command("run camera --runs 0 --out results/camera --overwrite") == 2
    assert first.read_bytes() == saved
    assert command(f"run camera {QUICK} --seed 2 --out results/camera --overwrite") == 0
    assert xr.load_dataset(first).seed == 2


def test_a_folder_in_use_is_not_shared():
    with output.claimed_folder(Path("busy"), "camera", overwrite=False):
        assert command(f"run camera {QUICK} --out busy") == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run", "Missing argument"),
        ("run cameras", "unknown environment 'cameras'; did you mean 'camera'?"),
        ("run camera --horizn 5", "--horizon"),
        ("run camera --horizon 1e14", "not 100,000,000,000,000"),
        ("run camera --runs many", "'many'"),
        ("run camera -l thomson", "unknown learner 'thomson'"),
        ("run camera -l ucb:alpha=-1", "alpha must be from 0"),
        ("run camera -l ucb:beta=1", "UCB takes alpha"),
        ("run camera -l ucb:alpha=1,alpha=2", "each key once"),
        ("run camera -l ucb:alpha=open('made','w')", "cannot read"),
        ("run camera -l max-min-em", "MaxMinEM needs user ids"),
        ("run random_utility:means=[1],k=1,noise=describe(3)", "noise must be a continuous"),
        ("run mnl:k=3", "missing a required argument: 'weights'"),
        ("run random_prism:n=3,k=4", "from 1 to 3, not 4"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(line, message, capsys):
    assert command(line) == 2
    out, err = capsys.readouterr()
    assert not out
    assert err.count("\n") == 1
    assert message in err
    assert set(Path().rglob("*")) <= {Path("results")}


def test_an_unusable_folder_is_refused_before_the_work(capsys):
    Path("notes").write_text("mine")
    for out in "notes", "notes/below":
        assert command(f"run camera --horizon 2e9 --out {out}") == 2
        assert "notes" in capsys.readouterr().err
    assert Path("notes").read_text() == "mine"


def test_models_and_learners_take_parameters():
    assert specs.environment("Preference-Matrix:rewards=independent").rewards == "independent"
    assert specs.environment("random_prism:n=6,k=2,instances=4").instances == 4
    assert specs.environment("mnl:weights=[1,3],k=1").value == 0.75
    assert specs.learner("UCB:alpha=0.5").alpha == 0.5


def test_a_tilde_means_home(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert command(f"run camera {QUICK} --out=~/mine") == 0
    assert xr.load_dataset(tmp_path / "home/mine/result.nc").sizes["run"] == 20
    assert not Path("~").exists()


@pytest.mark.parametrize("name", pj.learners.__all__)
def test_every_learner_is_reachable_with_its_parameters(name):
    default = getattr(pj.learners, name)()
    parameters = ",".join(f"{key}={value}" for key, value in vars(default).items())
    assert repr(specs.learner(f"{name.lower()}:{parameters}")) == repr(default)


def test_every_model_is_reachable_with_its_parameters():
    Path("x.soi").write_text("# NUMBER ALTERNATIVES: 3\n3: 1,2\n1: 3\n")
    values = {
        "ballots:path='x.soi',k=1": 0.75,
        "context_dependent:utilities=[0,0],effects=[[0,0],[0,0]],k=1": 0.5,
        "flat_gap:n=5,k=2,gap=0.1,violation=0.05": 1,
        "from_table:sets=[[0],[1]],q=[[0.2],[0.4]]": 0.4,
        "independent:means=[0.1,0.3],k=1": 0.3,
        "lower_bound:n=5,k=2,gap=0.1,best=3": 1.1,
        "markov_chain:arrivals=[0.2,0.2],transitions=[[0,0.5],[0,0]],k=1": 0.3,
        "mixed_mnl:weights=[[1,0],[3,0]],shares=[0.5,0.5],k=1": 0.625,
        "mnl:weights=[1,3],k=1,bound=2": 1.5,
        "preference_matrix:matrix=[[0,0],[0,0]],totals=0.7": 0.7,
        "random_prism:n=10,k=5": pj.envs.paper("random_prism").value,
        "random_utility:means=[2,0],k=1,noise=t(3,scale=2)": 0.5,
        "ratings:env=camera(bound=10),levels=4": 9,
    }
    for spec, value in values.items():
        assert specs.environment(spec).value == pytest.approx(value)
    reached = {spec.partition(":")[0] for spec in values}
    assert set(pj.envs.__all__) - reached == {"PAPER_NAMES", "paper", "from_function", "stack"}
