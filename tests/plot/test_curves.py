from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats
from support import UCB

import prism_jax as pj
from prism_jax.plot import style


@pytest.fixture(scope="module")
def data():
    return pj.simulate(pj.envs.paper("camera"), UCB, horizon=1000, runs=30)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(
    ("band", "edges"),
    [
        ("ci", lambda x: stats.ttest_1samp(x, 0).confidence_interval(0.8)),
        ("sd", lambda x: x.mean() + np.array([-1, 1]) * x.std(ddof=1)),
        ("quantiles", lambda x: np.quantile(x, [0.1, 0.9])),
    ],
)
def test_the_line_is_the_mean_and_the_band_is_as_asked(data, band, edges):
    ax = pj.plot.regret(data, band=band, level=0.8)
    np.testing.assert_allclose(ax.lines[0].get_xydata().T, [data.t, data.regret.mean("run")])
    t, y = ax.collections[0].get_paths()[0].vertices.T
    np.testing.assert_allclose(np.unique(y[t == 1000]), edges(data.final_regret.values))


def test_log_axes_and_a_given_axes(data):
    _, ax = plt.subplots()
    assert pj.plot.regret(data, ax=ax, band=None) is ax
    pj.plot.regret(data, ax=ax, band=None, logx=True, logy=True)
    ax.figure.canvas.draw()
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert (len(ax.collections), len(ax.texts), len(ax.get_legend().texts)) == (0, 1, 2)


def test_names_stay_text_and_both_counts_are_stated():
    names = [r"$\nonsense{$", "_private", "_child1", "from $1 to $2"]
    batch = pj.envs.random_prism(5, 2, instances=3)
    ax = pj.plot.regret(pj.simulate(batch, dict.fromkeys(names, UCB), horizon=20, runs=2))
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().texts] == names
    assert "3 instances, 2 runs each" in ax.texts[0].get_text()


def test_one_run_has_no_band(data):
    assert not pj.plot.regret(data.isel(run=0)).collections


def test_bad_input_opens_no_figure(data):
    with pytest.raises(ValueError, match="band must be one of ci, sd, quantiles"):
        pj.plot.regret(data, band="std")
    with pytest.raises(ValueError, match="200 lines; select some of alpha"):
        pj.plot.regret(data.expand_dims(alpha=200))
    with pytest.raises(TypeError, match="Dataset from simulate"):
        pj.plot.regret(data.regret)
    assert not plt.get_fignums()


def test_the_band_of_a_negative_difference_holds_its_mean(data):
    ax = pj.plot.regret(data.assign(regret=-data.regret))
    t, y = ax.collections[0].get_paths()[0].vertices.T
    assert y[t == 1000].min() < -data.final_regret.mean() < y[t == 1000].max() < 0


def test_the_title_caption_and_legend_can_be_replaced_or_dropped(data):
    ax = pj.plot.regret(data, title=r"$\nonsense{$ a", caption=r"$\nonsense{$ b")
    ax.figure.canvas.draw()
    assert (ax.get_title("left"), ax.texts[0].get_text()) == (r"$\nonsense{$ a", r"$\nonsense{$ b")
    pj.plot.regret(data, title=False, caption=False, legend=False, ax=ax)
    assert (ax.get_title("left"), len(ax.texts), ax.get_legend()) == ("", 0, None)


@pytest.mark.parametrize(("learners", "others"), [(1, 9), (3, 2), (2, 6), (9, 2)])
def test_later_calls_repeat_no_look(learners, others):
    ax = style.Page().subplots()
    lines = [{"learner": a, "k": b} for a in range(learners) for b in range(others)]
    looks = []
    for call in lines, lines, [{"learner": "a"}, {"learner": "b"}]:
        for look in style.line_styles(ax, call, marked=False):
            ax.plot([], **look)
            looks.append((look["color"], look["linestyle"]))
    assert len(set(looks)) == len(looks)


def test_a_long_legend_is_beside_the_data_and_on_the_page(data):
    ax = pj.plot.regret(data.expand_dims(alpha=20), band=None)
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent()
    assert ax.bbox.x1 <= box.x0 < box.x1 <= ax.figure.bbox.x1
    assert box.y0 > 0 and ax.bbox.width > 3.5 * ax.figure.dpi


def test_pdfs_embed_truetype_and_change_no_setting(data):
    pj.plot.regret(data).figure.savefig(pdf := BytesIO(), format="pdf")
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()
    assert plt.rcParams["pdf.fonttype"] == 3
