import numpy as np
import pytest
from matplotlib.figure import Figure
from support import UCB

import prism_jax as pj
from prism_jax.plot.proof import indices

CAMERA = pj.envs.paper("camera")


@pytest.fixture(scope="module")
def data():
    return pj.simulate(CAMERA, UCB, horizon=50_000, runs=2, record=pj.theory.diagnostics(CAMERA))


def test_one_runs_indices_are_drawn_with_a_dot_at_each_t_l(data):
    ax = indices(data, run=1, ax=Figure().subplots())
    np.testing.assert_array_equal(ax.lines[3].get_ydata(), data["index"].sel(run=1, arm=2))
    dots = np.concatenate([dot.get_offsets() for dot in ax.collections])
    np.testing.assert_array_equal(dots[:, 0], data.t_l.sel(run=1, t=50_000, arm=[0, 1]))
    np.testing.assert_allclose(dots[:, 1], [0.35, 0.3], atol=0.005)
    with pytest.raises(TypeError, match="diagnostics"):
        indices(data.drop_vars("rho"))


def test_any_selection_or_order_draws_the_same_curve(data):
    first = data.sel(arm=[0])
    for view in data.sel(arm=0), first.transpose(), first.isel(run=0, t=slice(None, None, -1)):
        ax = indices(view, ax=Figure().subplots())
        rho, index = ax.lines
        np.testing.assert_array_equal(rho.get_ydata(), data.rho.sel(run=0))
        np.testing.assert_array_equal(index.get_ydata(), data["index"].sel(run=0, arm=0))
        assert index.get_label() == "Nikon"
        assert ax.collections[0].get_offsets()[0, 0] == data.t_l.sel(run=0, t=50_000, arm=0)


def test_no_dot_is_drawn_before_the_first_round_selected(data):
    late = data.sel(run=0, arm=0)
    late = late.sel(t=slice(late.t_l.values[-1] + 1, None))
    assert not indices(late, ax=Figure().subplots()).collections


@pytest.mark.parametrize("selection", [{"t": -1}, {"t": [-1]}, {"t": []}, {"arm": []}, {"run": []}])
def test_too_little_to_draw_is_refused(data, selection):
    with pytest.raises(ValueError, match="select more"):
        indices(data.isel(selection))
