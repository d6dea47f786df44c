from functools import partial
from itertools import combinations

import numpy as np
import pytest
from support import UCB

import prism_jax as pj
from prism_jax.cli import main
from prism_jax.plot import style

FLAT = partial(pj.envs.flat_gap, 3, 2)
LEARNERS = {"$a_": UCB, "_b": pj.learners.UCB(0.1), "c": pj.learners.UCB(0.5)}
NAMES = ["first", r"$\nonsense{$", "third", "a longer fourth"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("panels")


@pytest.fixture(scope="module")
def data(folder):
    envs = {name: FLAT(0.05 * i) for i, name in enumerate(NAMES, 1)}
    return pj.sweep(envs, {}, LEARNERS, horizon=100, runs=8, out=folder / "envs")


@pytest.fixture(scope="module")
def cells(folder):
    cells = [{"gap": gap, "horizon": t} for gap, t in [(0.1, 100), (0.1, 250), (0.2, 100)]]
    return pj.sweep(FLAT, cells, LEARNERS, runs=8, out=folder / "cells")


def texts(legend):
    return [text.get_text() for text in legend.texts]


def test_four_panels_share_a_legend_and_a_caption_and_nothing_overlaps(data):
    figure = pj.plot.panels(data)
    figure.draw_without_rendering()
    assert [ax.get_title("left") for ax in figure.axes] == NAMES
    assert texts(figure.legends[0]) == list(LEARNERS)
    assert figure.get_supxlabel() == "n = 3, k = 2; 8 runs; mean and 95% confidence interval"
    for ax, means in zip(figure.axes, data.regret.mean("run")):
        np.testing.assert_allclose([line.get_ydata() for line in ax.lines], means)
        assert [x.get_color() for x in ax.lines] == [x.get_color() for x in figure.axes[0].lines]
    boxes = [x.get_tightbbox() for x in (*figure.axes, *figure.legends, *figure.texts)]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_panels_of_final_regret(data):
    figure = pj.plot.panels(data, "learner", "environment", caption=False)
    means = data.final_regret.mean("run").T
    np.testing.assert_allclose([ax.lines[0].get_ydata() for ax in figure.axes], means)
    assert not (figure.legends or figure.texts or figure.axes[0].get_legend())


def test_panels_whose_lines_differ_keep_their_own_legends(cells):
    figure = pj.plot.panels(cells, "gap")
    assert [ax.get_title("left") for ax in figure.axes] == ["gap = 0.1", "gap = 0.2, horizon = 100"]
    assert [len(texts(ax.get_legend())) for ax in figure.axes] == [6, 3]
    assert not figure.legends


def test_missing_runs_are_mentioned_once(data):
    with pytest.warns(UserWarning, match="12 runs") as caught:
        figure = pj.plot.panels(data.assign(completed=data.completed & (data.run > 0)))
    assert len(caught) == 1 and "12 missing in all" in figure.get_supxlabel()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "n"}, "by must be one of environment, learner, not 'n'"),
        ({"x": "environment"}, "must be different"),
        ({"x": "learner", "band": "sd"}, "is for regret curves"),
        ({"columns": 0}, "columns"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(ValueError, match=message):
        pj.plot.panels(data, **options)


def test_the_command_selects_several_values_and_reaches_bands_and_panels(
    data, cells, folder, monkeypatch, capsys
):
    saved = []
    monkeypatch.setattr(style.Page, "savefig", lambda figure, *_, **__: saved.append(figure))

    def plot(name, options):
        return main(["plot", str(folder / name), *options.split()])

    assert plot("envs", "--by environment -s learner=_b -s learner=c --band sd") == 0
    assert (len(saved[0].axes), texts(saved[0].legends[0])) == (4, ["_b", "c"])
    assert "one standard deviation" in saved[0].get_supxlabel()
    assert plot("cells", "-s gap=0.2 -s horizon=1e2 --band none") == 0
    assert (len(saved[1].axes[0].lines), len(saved[1].axes[0].collections)) == (3, 0)
    for options, message in {
        "-s gap=0.2 -s horizon=250": "no cell has gap=0.2 and horizon=250",
        "-s learner=_b,c": "repeat --select",
        "-x gap --band sd": "--band is for regret curves",
        "--band std": "--band must be one of",
    }.items():
        assert plot("cells", options) == 2
        assert message in capsys.readouterr().err
