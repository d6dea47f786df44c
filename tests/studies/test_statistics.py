import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from support import UCB

import prism_jax as pj


def test_the_summary_is_students_interval():
    learners = {"ours": UCB, "control": pj.learners.Uniform()}
    data = pj.simulate(pj.envs.paper("camera"), learners, horizon=3000, runs=12)
    table = pj.summary(data, level=0.9)
    assert table.index.tolist() == ["ours", "control"]
    ours = data.sel(learner="ours")
    interval = stats.ttest_1samp(ours.final_regret.values, 0).confidence_interval(0.9)
    on_best = ours.final_set[:, :3].all("arm").mean()
    np.testing.assert_allclose(table.loc["ours"], [ours.final_regret.mean(), *interval, on_best])
    assert pj.summary(ours, level=0.9).equals(table.loc[["ours"]])


def test_the_instance_is_the_sampling_unit():
    data = pj.simulate(pj.envs.random_prism(5, 2, instances=3), UCB, horizon=500, runs=40)
    interval = stats.ttest_1samp(data.final_regret.mean("run").values, 0).confidence_interval()
    np.testing.assert_allclose(pj.summary(data).iloc[0][["low", "high"]], interval)


def test_one_run_has_no_interval():
    data = pj.simulate(pj.envs.paper("camera"), UCB, horizon=50, runs=1)
    row = pj.summary(data).iloc[0]
    assert row.final_regret == data.final_regret.item()
    assert np.isnan([row.low, row.high]).all()
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        pj.summary(data, level=95)


@pytest.fixture(scope="module")
def swept():
    learners = {"ucb": UCB, "control": pj.learners.Uniform()}
    return pj.sweep(pj.envs.paper("camera"), {"alpha": [0.0, 2.0]}, learners, horizon=3000, runs=60)


def test_paired_differences(swept):
    row = pj.studies.differences(swept, "control").loc[2.0, "ucb"]
    ours, control = swept.final_regret.sel(alpha=2.0).values
    test = stats.ttest_rel(ours, control)
    expected = (ours - control).mean(), *test.confidence_interval(), test.pvalue, 60
    np.testing.assert_allclose(row, expected)
    with pytest.raises(ValueError, match="baseline must be one of ucb, control"):
        pj.studies.differences(swept, "other")


def test_quantile_intervals_are_order_statistics(swept):
    table, regrets = pj.studies.quantiles(swept, [0.5, 0.99]), np.sort(swept.final_regret[1, 0])
    # Of 60 samples, the 22nd and 39th enclose the median with probability 0.973.
    expected = np.median(regrets), regrets[21], regrets[38], 60
    np.testing.assert_allclose(table.loc[0.5, 2.0, "ucb"], expected)
    assert np.isnan(table.high[0.99]).all()


@pytest.mark.parametrize("above", [None, 150, 1e9, -1])
def test_failure_rates_have_clopper_pearson_intervals(swept, above):
    cell = swept.sel(alpha=0.0, learner="ucb")
    failures = int((~cell.ends_on_best if above is None else cell.final_regret > above).sum())
    row = pj.studies.failure_rates(swept, regret_above=above).loc[0.0, "ucb"]
    exact = stats.binomtest(failures, 60).proportion_ci()
    np.testing.assert_allclose(row, [failures / 60, *exact, 60], atol=1e-9)


def test_failure_intervals_cover_when_instances_differ():
    rng = np.random.default_rng(0)
    failed = rng.random((400, 20, 30)) < rng.beta(1, 3, (400, 20, 1))
    dims = "learner", "instance", "run"
    data = xr.Dataset({"ends_on_best": (dims, ~failed), "final_regret": (dims, 1.0 * failed)})
    table = pj.studies.failure_rates(data.assign_coords(learner=range(400)))
    assert 0.95 - 3 * 0.011 < ((table.low < 0.25) & (table.high > 0.25)).mean() < 0.995


def test_missing_runs_are_never_passed_over_quietly(swept):
    done = swept.completed & (swept.run < 10 * swept.alpha)
    part = swept.assign(completed=done)
    for table in pj.summary, pj.studies.quantiles, pj.studies.failure_rates:
        with pytest.warns(UserWarning, match="80 runs of unfinished cells are missing"):
            rows = table(part)
        assert set(rows.runs) == {0, 20}
        assert rows[rows.runs == 0].iloc[:, 0].isna().all()
    with pytest.warns(UserWarning):
        assert pj.summary(part).loc[2.0].equals(pj.summary(swept.isel(run=slice(20))).loc[2.0])


def test_the_csv_has_a_row_for_each_run_and_keeps_text_as_text(swept, tmp_path):
    data = swept.assign_coords(learner=["=1+1", 'a,"b"'])
    pj.studies.to_csv(data, tmp_path / "runs.csv")
    table = pd.read_csv(tmp_path / "runs.csv")
    assert table.learner.unique().tolist() == ["'=1+1", 'a,"b"']
    np.testing.assert_allclose(table.final_regret, data.final_regret.values.ravel(), rtol=1e-14)
    curves = pj.studies.tidy(data, curves=True)
    np.testing.assert_array_equal(curves.regret, data.regret.values.ravel())


def test_stacked_and_dropped_dimensions_are_understood(swept):
    stacked = pj.summary(swept.stack(both=["alpha", "learner"]))
    assert stacked.sort_index().equals(pj.summary(swept).sort_index())
    assert pj.summary(swept.sel(learner="ucb", alpha=2.0, drop=True)).index.tolist() == ["learner"]
