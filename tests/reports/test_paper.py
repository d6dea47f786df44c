import json
import re

import numpy as np
import pandas as pd
import pytest
from support import TINY_PAPER as TINY
from support import UCB, assert_mean

import prism_jax as pj
from prism_jax.cli import main
from prism_jax.reports import Paper
from prism_jax.reports.paper import figure3, table1
from prism_jax.reports.paper.report import FILES
from prism_jax.reports.paper.sizes import SIZES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SIZES, "quick", TINY)
        assert main(["paper", "--quick", "--seed", "3", "--out", str(folder)]) == 0
    return folder


@pytest.mark.exhaustive
class TestTheCommand:
    def test_it_writes_every_figure_with_its_data(self, folder):
        assert {path.name for path in folder.iterdir()} == set(FILES)
        assert (folder / "table1.pdf").read_bytes().startswith(b"%PDF")
        assert "a lemma held is 100.00% (8 runs" in repr(Paper.load(folder))

    def test_saved_data_is_drawn_again_and_never_overwritten_unasked(self, folder):
        saved = Paper.load(folder)
        rho, nikon, *_ = saved.figure("figure2").axes[0].lines
        rows = saved.tables["figure2"].query("label == 'Nikon'")
        np.testing.assert_array_equal(
            [rho.get_ydata(), nikon.get_ydata()], [rows.rho, rows["index"]]
        )
        with pytest.raises(ValueError, match="exists"):
            saved.save(folder)

    def test_figure_3_is_what_simulate_gives(self, folder):
        tables, env = Paper.load(folder).tables, pj.envs.paper("preference_matrix")
        regret = pj.simulate(env, UCB, horizon=2000, runs=8, seed=3).final_regret.values
        five, all_runs = (
            tables[name].query("learner == 'Algorithm 1'").iloc[-1]
            for name in ("figure3_as_published", "figure3")
        )
        assert five.high == pytest.approx(regret[:5].mean() + regret[:5].std(ddof=1))
        assert (all_runs["mean"], all_runs.runs) == pytest.approx((regret.mean(), 8))

    def test_table_1_compares_like_with_like_and_says_what_it_left_out(self, folder):
        table = Paper.load(folder).tables["table1"].set_index("learner")
        assert table.left_out["ESCB1"].startswith("too slow")
        assert table.left_out["MaxMinEM"].startswith("needs user ids")
        assert table.horizon.dropna().tolist() == [10_000, 1000]
        cells = Paper.load(folder).figure("table1").axes[0].texts
        assert re.search(r", T = 1,000\n\d+% of 8 runs$", cells[-1].get_text())
        env, cell = pj.envs.paper("preference_matrix"), table.loc["Stagewise"]
        reference = pj.simulate(env, UCB, horizon=1000, runs=8, seed=3).final_regret.mean()
        assert cell.ratio == pytest.approx(cell.final_regret / float(reference))

    def test_theorem_4s_slopes_fit_its_points(self, folder):
        for _, sweep in Paper.load(folder).tables["theorem4"].groupby("against"):
            slope = np.log2(sweep.final_regret.iloc[1] / sweep.final_regret.iloc[0])
            assert sweep.final_regret_slope.tolist() == pytest.approx([slope] * 2)


@pytest.mark.exhaustive
def test_the_utility_surrogate_matches_an_independent_simulator():
    env = pj.envs.paper("random_utility")
    data = pj.simulate(env, UCB, horizon=100_000, runs=64, checkpoints=1, record="counts")
    assert_mean(figure3.utility_regret(data).transpose("run", "t"), 31_423.5)


@pytest.mark.parametrize("size", SIZES.values(), ids=SIZES)
def test_every_learner_gets_a_cell_and_algorithm_1_gets_the_most(size):
    entrants, models = table1.entrants(), [*map(table1.environment, size.table1_on)]
    assert {type(one).__name__ for one in entrants.values()} == set(pj.learners.__all__)
    for one in entrants.values():
        assert any(not one.objection(env) and table1.affordable(one, env, size) for env in models)
    assert {table1.affordable(UCB, env, size) for env in models} == {size.table1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "figure3.csv exists"),
        (["--quick", "--full"], "at most one"),
        (["--overwrite", "--seed", "-1"], "seed must"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message, tmp_path, capsys, compilations):
    (tmp_path / "figure3.csv").write_text("mine")
    assert main(["paper", "--out", str(tmp_path), *options]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert not compilations


def test_another_format_is_not_misread(tmp_path):
    (tmp_path / "paper.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ValueError, match="not in format 1"):
        Paper.load(tmp_path)


def test_only_parts_with_figures_are_drawn():
    with pytest.raises(ValueError, match="name must be one of table1, not 'lemmas'"):
        Paper({}, {"table1": pd.DataFrame(), "lemmas": pd.DataFrame()}).figure("lemmas")
