import numpy as np
import pytest
from matplotlib.figure import Figure
from support import UCB

import prism_jax as pj
from prism_jax.plot.proof import indices

CAMERA = pj.envs.paper("camera")


def test_one_runs_indices_are_drawn_with_a_dot_at_each_t_l():
    record = pj.theory.diagnostics(CAMERA)
    data = pj.simulate(CAMERA, UCB, horizon=50_000, runs=2, record=record)
    ax = indices(data, run=1, ax=Figure().subplots())
    np.testing.assert_array_equal(ax.lines[3].get_ydata(), data["index"].sel(run=1, arm=2))
    dots = np.concatenate([dot.get_offsets() for dot in ax.collections])
    np.testing.assert_array_equal(dots[:, 0], data.t_l.sel(run=1, t=50_000, arm=[0, 1]))
    np.testing.assert_allclose(dots[:, 1], [0.35, 0.3], atol=0.005)
    with pytest.raises(TypeError, match="diagnostics"):
        indices(data.drop_vars("rho"))
