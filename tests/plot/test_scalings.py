from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pytest
from support import UCB

import prism_jax as pj
from prism_jax.plot.scalings import RATES
from prism_jax.studies.scaling_laws.points import TERMS


def family(k, spread):
    return pj.envs.flat_gap(3, k, spread / k)


@pytest.fixture(scope="module")
def data():
    grid = {"k": [1, 2], "spread": [0.2, 0.4]}
    return pj.sweep(family, grid, {"$a_": UCB}, horizon=[100, 1000], runs=8)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def slopes(ax):
    """Of each grey line, by its legend entry."""
    ax.figure.canvas.draw()
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    guides = [line for line in ax.lines if not line.get_gid()]
    return {x.get_label(): np.polyfit(*np.log(x.get_xydata().T), 1)[0] for x in guides}


def test_a_gap_that_moves_with_x_is_divided_out(data):
    one = data.sel(horizon=1000, spread=0.4)
    ax = pj.plot.scaling(one, "k")
    assert ax.get_ylabel() == "Final regret · gap"
    np.testing.assert_allclose(
        ax.lines[0].get_ydata(), one.final_regret.mean("run")[:, 0] * one.gap
    )
    expected = {"slope of k^3 (Theorem 3)": 3, "slope of a constant (Theorem 4)": 0}
    assert slopes(ax) == pytest.approx(expected, abs=1e-9)
    assert pj.plot.scaling(one, "k", per=[]).get_ylabel() == "Final regret"


def test_dividing_lowers_the_slopes(data):
    _, given = plt.subplots()
    ax = pj.plot.scaling(data, "k", per=["k", "n - k", "ln T"], ax=given)
    assert ax is given
    assert ax.get_ylabel() == "Final regret / (k (n - k) ln T)"
    assert list(slopes(ax).values()) == pytest.approx([2, -1])


def test_the_horizon_has_a_rate_of_each_kind(data):
    ax = pj.plot.scaling(data, "horizon")
    assert ax.get_ylabel() == "Final regret"
    assert list(slopes(ax)) == ["slope of ln T (Theorem 3, Theorem 4)"]
    t, curve = pj.plot.scaling(data, "horizon", rates="gap-free").lines[-1].get_data()
    np.testing.assert_allclose(curve / curve[0], np.sqrt(t * np.log(t) / (100 * np.log(100))))


def test_a_gap_that_was_not_swept_is_scattered(data):
    ax = pj.plot.scaling(data.sel(horizon=100), "gap")
    assert [line.get_label() for line in ax.lines[:2]] == ["k = 1", "k = 2"]
    np.testing.assert_allclose(ax.lines[1].get_xdata(), [0.1, 0.2])
    assert list(slopes(ax).values()) == pytest.approx([-1])


def test_a_gap_tied_to_other_names_does_not_split_the_lines():
    cells = [{"k": k, "horizon": t, "gap": k / t**0.5} for k in (1, 2) for t in (100, 1000)]
    data = pj.sweep(partial(pj.envs.flat_gap, 3), cells, UCB, runs=8)
    ax = pj.plot.scaling(data, "horizon", rates="gap-free")
    assert [line.get_label() for line in ax.lines[:-1]] == ["k = 1", "k = 2"]


def test_cells_without_regret_are_counted_as_empty():
    data = pj.sweep(
        partial(pj.envs.flat_gap, 3, gap=0.2), {"k": [1, 2, 3]}, UCB, horizon=100, runs=8
    )
    ax = pj.plot.scaling(data, "k")
    assert "1 empty cell" in ax.texts[0].get_text()
    assert ax.get_ylabel() == "Final regret"


@pytest.mark.parametrize(
    ("powers", "rate"),
    [
        (RATES["gap-dependent"]["Theorem 3"], lambda *x: pj.theory.regret_bound(*x) - 2),
        (RATES["gap-dependent"]["Theorem 4"], pj.theory.lower_bound_rate),
        (RATES["gap-free"]["Theorem 3"], pj.theory.gap_free_rate),
    ],
)
def test_the_slopes_are_the_theorys(powers, rate):
    def constant(n, k, gap, horizon):
        at = {"n": n, "k": k, "gap": gap, "horizon": horizon}
        ours = np.prod([TERMS[name](at) ** power for name, power in powers.items()])
        return rate(pj.envs.flat_gap(n, k, gap), horizon) / ours

    assert constant(5, 2, 0.1, 1e3) == pytest.approx(constant(11, 3, 0.07, 1e7))


def test_bad_input_opens_no_figure(data):
    for arguments, message in [
        ({"x": "spread"}, "x must be one of n, k, gap, horizon"),
        ({"x": "n"}, "x must vary"),
        ({"x": "k", "per": "eps"}, "each of per must be one of"),
        ({"x": "k", "rates": "free"}, "rates must be one of"),
        ({"x": "k", "data": data.isel(run=slice(0, 0))}, "data is empty along run"),
    ]:
        with pytest.raises(ValueError, match=message):
            pj.plot.scaling(**{"data": data} | arguments)
    assert not plt.get_fignums()
