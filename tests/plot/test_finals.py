from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.lines import Line2D
from support import UCB

import prism_jax as pj

FLAT = partial(pj.envs.flat_gap, 3, 2)


@pytest.fixture(scope="module")
def data():
    learners = {"$a_": UCB, "_b": pj.learners.UCB(0.1)}
    return pj.sweep(FLAT, {"gap": [0.3, 0.1, 0.2]}, learners, horizon=[100, 250], runs=8)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def legend(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_other_combination_gets_a_line_with_intervals(data):
    ax = pj.plot.final(data, x="gap", logx=True, logy=True)
    assert legend(ax) == [f"{name}, horizon = {t}" for t in (100, 250) for name in ("$a_", "_b")]
    rows = pj.summary(data.sel(horizon=100, learner="_b")).sort_index()
    np.testing.assert_array_equal(ax.lines[1].get_xydata().T, [[0.1, 0.2, 0.3], rows.final_regret])
    np.testing.assert_array_equal(np.array(ax.collections[1].get_segments())[:, 1, 1], rows.high)


def test_names_can_be_the_axis(data):
    ax = pj.plot.final(data.sel(horizon=250, gap=0.1), x="learner")
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["$a_", "_b"]
    assert ax.get_title("left") == "flat_gap (n = 3, k = 2, gap = 0.1, horizon = 250)"
    assert legend(ax) == ["final regret"]


def test_names_that_move_with_x_share_its_line():
    cells = [{"gap": t**-0.5, "horizon": t} for t in (100, 400, 900)]
    assert len(pj.plot.final(pj.sweep(FLAT, cells, UCB, runs=3), x="horizon").lines) == 1


def test_a_name_that_follows_from_x_and_another_gets_no_lines():
    cells = [{"c": c, "gap": c * t**-0.5, "horizon": t} for c in (1, 2) for t in (100, 400)]
    data = pj.sweep(lambda c, gap: FLAT(gap), cells, UCB, runs=3)
    assert legend(pj.plot.final(data, x="horizon")) == ["c = 1", "c = 2"]


def test_instances_can_be_the_axis():
    data = pj.simulate(pj.envs.stack([FLAT(0.1), FLAT(0.2)]), UCB, horizon=100, runs=8)
    means = pj.plot.final(data, x="instance").lines[0].get_ydata()
    np.testing.assert_allclose(means, data.final_regret.mean("run"))


def test_curves_of_a_sweep_end_at_their_own_horizons(data):
    ax = pj.plot.regret(data.sel(gap=0.1, learner="_b"))
    assert legend(ax) == ["horizon = 100", "horizon = 250"]
    assert [line.get_xdata()[-1] for line in ax.lines] == [100, 250]
    assert all(np.isfinite(line.get_ydata()).all() for line in ax.lines)


@pytest.mark.parametrize("draw", [pj.plot.regret, partial(pj.plot.final, x="gap")])
def test_a_figure_says_when_runs_are_missing(data, draw):
    part = data.assign(completed=data.completed & (data.run < 3) & (data.gap > 0.1))
    with pytest.warns(UserWarning, match="missing"):
        ax = draw(part)
    assert "(4 empty cells, 40 missing in all)" in ax.texts[0].get_text()


def test_bad_input_opens_no_figure(data):
    with pytest.raises(ValueError, match="x must be one of gap, horizon, learner, not 'n'"):
        pj.plot.final(data, x="n")
    with pytest.raises(ValueError, match="logx needs positive numbers"):
        pj.plot.final(data, x="learner", logx=True)
    assert not plt.get_fignums()


def test_colour_and_marker_follow_the_learner_and_dashes_the_rest(data):
    lines = pj.plot.final(data, x="gap").lines  # Two learners, and the same at another horizon.
    for read in Line2D.get_color, Line2D.get_marker:
        assert read(lines[0]) == read(lines[2]) != read(lines[1]) == read(lines[3])
    for read in Line2D.get_linestyle, Line2D.get_fillstyle:
        assert read(lines[0]) == read(lines[1]) != read(lines[2]) == read(lines[3])


def test_titles_use_the_keys_and_a_legend_of_dots_has_a_frame(data):
    named = data.sel(horizon=100).rename(gap="environment").assign_coords(environment=list("ABC"))
    ax = pj.plot.final(named, x="environment")
    assert ax.get_title("left") == "A, B, C (n = 3, k = 2, horizon = 100)"
    assert ax.get_legend().get_frame_on()
