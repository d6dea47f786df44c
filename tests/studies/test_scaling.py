import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support import UCB, assert_frequency

import prism_jax as pj

GRID = {"n": [8, 16, 64], "k": [1, 2, 4], "gap": [0.1, 0.3], "horizon": [10**6, 10**7]}
fit = partial(pj.studies.scaling, resamples=200)


def law(n, k, gap, horizon):
    return 3 * n * k**1.5 * gap**-0.8 * np.log(horizon)


def made(law=law, grid=GRID, gap=None, noise=0.0, runs=8, seed=0, shared=0.0):
    """A sweep's result with mean regret `law`. `shared` noise is the same in every cell."""
    data = xr.Dataset(coords=grid | {"run": np.arange(runs)}, attrs={"learners": "L"})
    gaps = data.gap if gap is None else gap(data)
    mean = xr.broadcast(law(data.n, data.k, gaps, data.horizon), data)[0]
    rng = np.random.default_rng(seed)
    own = mean.copy(data=rng.normal(size=mean.shape))
    common = xr.DataArray(rng.normal(size=runs), dims="run")
    regret = mean * (1 + noise * own + shared * common * np.log(data.k))
    return data.assign(
        final_regret=regret, completed=regret > -np.inf, n_arms=data.n, set_size=data.k
    ).assign(env_gap=gaps)


def exponents(result):
    return result.exponents.exponent.to_numpy()


@given(st.lists(st.floats(-3, 3), min_size=3, max_size=3))
def test_exact_laws_are_recovered_though_the_gap_moves_with_n_and_k(powers):
    a, b, c = powers
    data = made(
        lambda n, k, gap, horizon: n**a * k**b * gap**-c * np.log(horizon),
        gap=lambda at: at.gap / (at.n * at.k**2),
    )
    with warnings.catch_warnings(action="error"):
        result = fit(data)
    np.testing.assert_allclose(exponents(result), [a, b, c, 1], atol=1e-8)
    np.testing.assert_allclose(result.cells.fitted, result.cells.regret, rtol=1e-8)


@pytest.mark.exhaustive
def test_intervals_cover_when_runs_are_correlated_across_cells():
    grid, hits = GRID | {"horizon": [10**6]}, np.zeros(3)
    for seed in range(120):
        data = made(grid=grid, noise=0.03, shared=0.1, seed=seed)
        table = fit(data, ["n", "k", "1/gap"], level=0.8).exponents
        hits += ((table.low < [1, 1.5, 0.8]) & (table.high > [1, 1.5, 0.8])).to_numpy()
    assert_frequency(hits, 120, 0.8, errors=3)


def test_a_shared_slope_has_students_interval():
    """Each run has its own exact exponent of k, so the answer is nearly their t interval."""
    own = xr.DataArray(np.random.default_rng(0).normal(1, 0.01, 6), dims="run")
    data = made(lambda n, k, gap, horizon: k**own * np.log(horizon), runs=6)
    row = fit(data, resamples=20_000).exponents.loc["L", "k"]
    margin = 2.5706 * own.std(ddof=1) / np.sqrt(6)
    np.testing.assert_allclose(row.high - row.exponent, margin, rtol=0.03)


def with_instances(seed, count=24):
    rng = np.random.default_rng(seed)
    gaps, luck = (xr.DataArray(rng.lognormal(0, x, count), dims="instance") for x in (1, 0.2))
    return made(
        lambda n, k, gap, horizon: law(n, k, gap, horizon) * luck * k ** np.log(luck),
        {"n": [8], "k": [1, 4], "horizon": [10**6], "instance": np.arange(count)},
        lambda at: 0.01 * gaps / at.k,
        noise=0.01,
        runs=3,
    )


@pytest.mark.exhaustive
def test_intervals_cover_with_the_instance_as_the_unit():
    hits = np.zeros(2)
    for seed in range(120):
        table = fit(with_instances(seed), ["k", "1/gap"], level=0.8).exponents
        hits += ((table.low < [1.5, 0.8]) & (table.high > [1.5, 0.8])).to_numpy()
    assert_frequency(hits, 120, 0.8, errors=3)


def test_each_instance_is_a_point_with_its_own_gap():
    data = with_instances(0)
    columns = xr.broadcast(data.final_regret.mean("run"), data.k, 1 / data.env_gap)
    y, *x = (np.log(column.values.ravel()) for column in columns)
    expected = np.linalg.lstsq(np.column_stack([*x, y * 0 + 1]), y)[0]
    np.testing.assert_allclose(exponents(fit(data, ["k", "1/gap"])), expected[:2])


@pytest.mark.parametrize("data", [made(runs=1), with_instances(0, 2).sel(k=[1])])
def test_too_few_units_give_no_interval(data):
    result = fit(data, "1/gap")
    assert result.exponents.low.isna().all()
    assert "too few samples" in repr(result)


@pytest.mark.parametrize("offset", [0, 0.2])
def test_entangled_exponents_are_withheld_and_the_rest_kept(offset):
    data = made(grid=GRID | {"gap": [1]}, gap=lambda at: 0.1 / (at.k + offset) ** 2)
    table = fit(data.sel(horizon=10**6)).exponents.loc["L"]
    np.testing.assert_allclose(table.exponent, [1, np.nan, np.nan, np.nan])
    assert table.note["1/gap"] == f"cannot be told apart: it moves as k^{1.8 if offset else 2}"
    assert table.note["ln T"] == "not varied"


def test_lack_of_fit_is_told_from_noise():
    data = made(lambda n, k, gap, horizon: (n - k) * np.log(horizon) / gap, noise=0.02, runs=64)
    wrong, right = fit(data), fit(data, ["n-k", "k", "1/gap", "ln T"])
    assert "no exact power law" in repr(wrong)
    assert "no exact power law" not in repr(right)
    np.testing.assert_allclose(right.fits[["misfit", "noise"]], 0.02 / 8, rtol=0.35)
    np.testing.assert_allclose(exponents(right), [1, 0, 1, 1], atol=0.02)


def saturating(n, k, gap, horizon):
    return np.minimum(gap * horizon, 10 * n * np.log(horizon) / gap)


def test_the_cells_whose_horizon_is_too_short_are_named():
    grid = {"n": [8], "k": [1], "gap": [0.001, 0.1], "horizon": 10 ** np.arange(4, 9)}
    with pytest.warns(UserWarning, match=r"too short .* in 1 of 10 cells.*\n.*gap = 0.1,"):
        cells = fit(made(saturating, grid, noise=0.01)).cells.droplevel(["learner", "n", "k"])
    assert cells.regime[0.1].tolist() == ["short"] + ["log"] * 4
    assert cells.regime[0.001].tolist() == ["linear"] * 5
    assert cells.drift[0.001, 10**4] == pytest.approx(10 * 4 / 5 - 1, rel=0.02)


def one_problem(regret, horizons, with_curves=False):
    """Mean regret is `regret(t)` at every round, whatever the horizon."""
    grid = {"n": [8], "k": [1], "gap": [0.1], "horizon": horizons}
    data = made(lambda n, k, gap, horizon: regret(horizon), grid, noise=0.001)
    if with_curves:
        data = data.assign_coords(t=10 ** np.arange(1, 13))
        curves = data.final_regret * regret(data.t) / regret(data.horizon)
        data["regret"] = curves.where(data.t <= data.horizon)
    return data


def settling(t):
    """R / ln T rises by 10% a decade up to 10^6, and then stays."""
    return np.log(t) * 1.1 ** np.minimum(np.log10(t), 6)


@pytest.mark.filterwarnings("ignore:The horizon is too short")
@pytest.mark.parametrize("far", [10**7, 10**9, 10**12])
def test_a_distant_horizon_does_not_dilute_an_early_drift(far):
    def cells(near, with_curves):
        return fit(one_problem(settling, [near, far], with_curves)).cells

    assert cells(10**5, False).regime.tolist() == ["unclear"] * 2
    assert cells(10**5, True).regime.tolist() == ["short", "unclear"]
    assert cells(10**5, True).drift.iloc[0] == pytest.approx(0.1)
    assert cells(10**6, True).regime.tolist() == ["log"] * 2


@pytest.mark.parametrize(
    ("horizons", "with_curves"), [([10**6, 10**7], False), ([10**4, 10**9], True), ([10**6], True)]
)
def test_linear_regret_is_not_blamed_on_the_horizon(horizons, with_curves):
    with pytest.warns(UserWarning, match="about linearly .* a longer horizon may not cure"):
        result = fit(one_problem(lambda t: 0.1 * t, horizons, with_curves))
    assert set(result.cells.regime) == {"linear"}
    assert "too short" not in repr(result)


def test_a_square_root_is_not_called_linear():
    with pytest.warns(UserWarning, match="too short .* in 2 of 2 cells"):
        fit(one_problem(np.sqrt, [10**6, 10**7], with_curves=True))


def test_a_name_with_one_value_is_not_pooled():
    assert "pooled" not in fit(made(grid=GRID | {"violation": [0.2]})).caption


def test_a_result_without_checkpoints_is_fitted():
    data = one_problem(np.log, [10**6, 10**7], with_curves=True).isel(t=slice(0, 0))
    assert set(fit(data).cells.regime) == {"log"}


def test_noise_is_not_taken_for_a_verdict():
    assert set(fit(made(noise=0.3, runs=8), level=0.999).cells.regime) == {"unclear"}


def test_unexplained_names_are_fitted_apart_or_as_terms():
    data = made(grid=GRID | {"alpha": [1.0, 2.0], "learner": ["a", "b"]})
    data["final_regret"] = data.final_regret * data.alpha**2 * data.k ** (data.learner == "b")
    apart = fit(data)
    assert apart.by == ["alpha", "learner"]
    np.testing.assert_allclose(apart.exponents.exponent.xs("k", level="term"), [1.5, 2.5] * 2)
    together = fit(data, ["n", "k", "1/gap", "alpha"])
    np.testing.assert_allclose(together.exponents.exponent["b"], [1, 2.5, 0.8, 2])
    assert "pooled over alpha" in repr(fit(data, by=[]))


def test_missing_runs_and_cells_are_announced():
    data = made()
    data["completed"] = data.completed & (data.n != 16) & ((data.run < 5) | (data.k == 1))
    with pytest.warns(UserWarning) as caught:
        result = fit(data)
    assert "runs of unfinished cells are missing" in str(caught[0].message)
    assert "12 of 36 cells" in str(caught[1].message)
    assert "n = 16, k = 1, gap = 0.1, horizon = 1,000,000: no finished runs" in repr(result)
    np.testing.assert_allclose(exponents(result), [1, 1.5, 0.8, 1])


def test_a_real_sweep_in_and_out_of_the_log_regime():
    family = partial(pj.envs.flat_gap, 2)
    grid = {"k": [1, 2, 3], "gap": [1e-4, 0.25, 0.5]}
    with pytest.warns(UserWarning, match="impossible"):
        data = pj.sweep(family, grid, UCB, horizon=[1e5, 1e6], runs=64, method="step")
    with pytest.warns(UserWarning, match="linearly|Left out"):
        cells = fit(data, tolerance=0.15).cells.reset_index()
        result = fit(data.sel(gap=[0.25, 0.5]))
    assert cells.regime.dropna().tolist() == ["linear"] * 2 + ["log"] * 4
    assert cells.groupby("k").left_out.first().tolist() == ["", "no regret", "impossible"]
    np.testing.assert_allclose(exponents(result)[:3], [np.nan, np.nan, 1], atol=0.15)
    growth = np.log(data.final_regret.sel(k=1, gap=[0.25, 0.5]).mean("run")).diff("horizon")
    np.testing.assert_allclose(exponents(result)[3], growth.mean() / np.log(6 / 5))


def test_a_list_of_cells_with_the_gap_tied_to_the_horizon():
    cells = [{"gap": t**-0.5, "horizon": t} for t in (100, 1000, 10_000)]
    data = pj.sweep(partial(pj.envs.flat_gap, 2, 1), cells, UCB, runs=64)
    result = fit(data, "T")
    np.testing.assert_allclose(exponents(result), 0.5, atol=0.03)
    assert set(result.cells.regime) <= {"short", "linear"}
    assert fit(data, ["1/gap", "T"]).exponents.note.iloc[0].endswith("it moves as T^0.5")


def test_a_batch_from_simulate_gives_the_gaps_exponent():
    batch = pj.envs.stack([pj.envs.flat_gap(2, 1, gap) for gap in (0.2, 0.3, 0.4, 0.5)])
    result = fit(pj.simulate(batch, UCB, horizon=100_000, runs=16))
    np.testing.assert_allclose(exponents(result), [np.nan, np.nan, 1, np.nan], atol=0.15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"terms": ["eps"]}, "each of terms must be one of n, n - k, k, 1/gap.* not 'eps'"),
        ({"terms": ["k", "k"]}, "each once"),
        ({"terms": []}, "at least one"),
        ({"terms": 3}, "terms must be a list"),
        ({"by": "alpha"}, "each of by must be one of"),
        ({"level": 95}, "level must be between"),
        ({"tolerance": 5}, "tolerance must be from 0 to 1"),
        ({"resamples": 3}, "resamples must be from 100"),
        ({"data": pd.DataFrame()}, "data must be a Dataset"),
        ({"data": made().isel(horizon=0, drop=True)}, "lost its horizon"),
        ({"data": made().isel(run=slice(0, 0))}, "data is empty along run; select at least one"),
        ({"data": made().isel(gap=slice(0, 0))}, "data is empty along gap"),
        ({"seed": -1}, "seed must be"),
        ({"data": made(lambda n, *_: 0 * n)}, "no cell to fit; .*no regret"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(**{"data": made()} | arguments)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["flat_gap", "lower_bound", "mnl", "random_prism", "gap_free"])
def test_the_study_files_are_valid(name):
    folder = Path(__file__).parents[2] / "experiments" / "studies"
    study, _ = pj.studies.read_study(folder / f"{name}.toml", [folder / "mnl.py"])
    assert study.cells - len(study.impossible) >= 18
