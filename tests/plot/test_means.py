import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import prism_jax as pj
from prism_jax.plot.means import pair_margins, preferences, set_means

CAMERA = pj.envs.paper("camera")


def test_bars_are_the_arms_means():
    ax = set_means(CAMERA, [[0, 1, 2], [3, 0, 4]], ax=Figure().subplots())
    widths = [bar.get_width() for bar in ax.patches]
    assert widths == pytest.approx([0.35, 0.3, 0.25, 0.49, 0.35, 0.01])
    assert ax.get_yticklabels()[3].get_text() == "Digital Camera"


def test_the_heat_map_is_table_2_with_its_cycle_outlined():
    env = pj.envs.paper("preference_matrix")
    row = [-0.1, -0.1, -0.45, np.nan, -0.3, 0.3, 0, 0, 0, 0]
    np.testing.assert_allclose(pair_margins(env)[3], row)
    ax = preferences(env, ax=Figure().subplots())
    cells = {(box.get_y() + 0.5, box.get_x() + 0.5) for box in ax.patches}
    assert cells == {(3, 5), (5, 4), (4, 3)}


def test_labels_stay_text():
    margins = 0.1 * np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])
    env = pj.envs.preference_matrix(margins, 0.8, labels=[r"$\bad$", "_b", "$5"])
    figure = Figure(dpi=20)
    left, right = figure.subplots(1, 2)
    preferences(env, ax=left)
    set_means(env, [0, 1], ax=right)
    figure.savefig(io.BytesIO())
    assert left.texts[-1].get_text().endswith(r"$\bad$ > _b > $5 > $\bad$")


def test_a_heat_map_needs_pairs():
    with pytest.raises(ValueError, match="k = 2, not k = 3"):
        preferences(CAMERA)


def test_no_sets_are_refused():
    with pytest.raises(ValueError, match="at least one set"):
        set_means(CAMERA, np.zeros((0, 3), int))
