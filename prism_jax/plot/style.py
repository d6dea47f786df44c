"""The look that every figure shares."""

import itertools
import math
from io import BytesIO
from numbers import Integral, Real
from typing import Any

import xarray as xr
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

FIGURE: dict[str, Any] = {"figsize": (5.5, 3.7), "layout": "constrained"}
# For users' text, in which a $ or an _ is no markup.
AS_WRITTEN: dict[str, Any] = {"parse_math": False, "usetex": False}
UNNAMED = "final regret"  # The label of a line that no swept value tells apart.
# Okabe and Ito's colour-blind-safe palette, less its yellow. Dashes tell lines apart in grey.
_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
_DASHES = "-", "--", "-.", ":"
_MARKERS, _FILLS = "os^DvPX", ("full", "none", "left", "right", "top", "bottom")
_MOST_INSIDE, _MOST_IN_A_COLUMN = 7, 18  # A legend's entries.


class Page(Figure):
    """A figure whose PDFs are fit for print, and that a notebook shows even without pyplot."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**FIGURE | options)

    def savefig(self, *args: Any, **options: Any) -> None:
        """Save with TrueType fonts, because many venues refuse Matplotlib's usual Type 3."""
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png")
        return buffer.getvalue()


def new_axes() -> Axes:
    import matplotlib.pyplot as plt  # Only here: it picks a back end, which a given Axes has.

    return plt.subplots(FigureClass=Page, **FIGURE)[1]


def line_style(index: int, dashes: int | None = None) -> dict[str, Any]:
    """A different pair of colour and dashes for each index, or its colour with those `dashes`."""
    colour, dashes = index % 7, index % 4 + index // 28 * 4 if dashes is None else dashes
    pattern = _DASHES[dashes] if dashes < 4 else (0, (6, 1.5) + (1, 1.5) * (dashes - 2))
    gid = f"curve{colour}-{dashes}"
    return {"color": _COLOURS[colour], "linestyle": pattern, "linewidth": 1.6, "gid": gid}


def line_styles(ax: Axes, lines: list[dict[str, Any]], marked: bool) -> list[dict[str, Any]]:
    """For each line's swept values, its label and a look that `ax` does not have yet.

    Among several learners, the learner gives the colour and marker, and the other values give the
    dashes and the marker's fill.
    """
    learners = _numbered([line.get("learner") for line in lines])
    others = _numbered([tuple((line | {"learner": None}).items()) for line in lines])
    if not any(learners):
        learners, others = others, learners
    kinds, taken = max(others) + 1, {line.get_gid() for line in ax.lines}

    def look(index: int, other: int) -> dict[str, Any]:
        marker = {"marker": _MARKERS[index % 7], "fillstyle": _FILLS[other % 6], "markersize": 4}
        dashes = other + kinds * (index // 7) if kinds > 1 else None
        return line_style(index, dashes) | (marker if marked else {})

    for start in itertools.count(len({str(line.get_color()) for line in ax.lines})):
        looks = [look(start + learner, other) for learner, other in zip(learners, others)]
        if taken.isdisjoint(x["gid"] for x in looks):
            break
    return [x | {"label": describe(line) or UNNAMED} for x, line in zip(looks, lines)]


def _numbered(values: list[Any]) -> list[int]:
    return list(map(list(dict.fromkeys(values)).index, values))


def require_few_lines(count: int, varied: list[str]) -> None:
    if count > 100:
        raise ValueError(f"that would be {count:,} lines; select some of {', '.join(varied)} first")


def describe(values: dict[str, Any]) -> str:
    """Swept values in words, with any learner's or environment's name first."""
    names = "learner", "environment"
    others = [f"{name} = {_short(x)}" for name, x in values.items() if name not in names]
    return ", ".join([str(values[name]) for name in names if name in values] + others)


def _short(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    return f"{value:,}" if isinstance(value, Integral) else f"{value:.6g}"


def settings(data: xr.Dataset, with_horizon: bool = False) -> dict[str, Any]:
    """What all of the data shares, with its environment if there is only one."""
    fixed = {k: data.attrs[k] for k in ["n", "k", *["horizon"] * with_horizon] if k in data.attrs}
    fixed = {k: int(v) for k, v in fixed.items()}
    if "environment" not in data.coords:
        fixed["environment"] = data.attrs["environment"]
    for name, values in data.final_regret.coords.items():
        if name not in ("learner", "cell", "run", "instance") and len(set(values.values.flat)) == 1:
            fixed[str(name)] = values.values.ravel().tolist()[0]
    return fixed


def title(data: xr.Dataset, with_horizon: bool = False) -> str:
    """The environments by the user's names for them, and the settings that they share."""
    fixed = settings(data, with_horizon)
    if (name := fixed.pop("environment", None)) is None:
        names = dict.fromkeys(map(str, data.environment.values.flat))
        name = ", ".join(names)
        name = name if len(name) <= 36 else f"{len(names)} environments"  # It must fit the page.
    return f"{name} ({describe(fixed)})" if fixed else str(name)


def chosen(text: str | bool, usual: str) -> str | None:
    """A `title` or `caption` argument: True for the usual one, False for none, or the text."""
    return usual if text is True else text or None


def start_at_zero(ax: Axes) -> None:
    ax.get_lines()[-1].sticky_edges.y.append(0)
    ax.dataLim.update_from_data_y([0], ignore=False)
    ax.autoscale_view()


def named_lines(ax: Axes) -> list[Line2D]:
    return [line for line in ax.lines if line.get_gid() or str(line.get_label())[0] != "_"]


def add_legend(parent: Axes | Figure, lines: list[Line2D], **options: Any) -> Legend:
    # A legend drops labels that start with an underscore, so ours are filled in afterwards.
    usual: dict[str, Any] = {"frameon": False, "fontsize": "small", "edgecolor": "0.7"}
    legend = parent.legend(lines, ["line"] * len(lines), **usual | options)
    for text, line in zip(legend.get_texts(), lines):
        text.set(text=line.get_label(), **AS_WRITTEN)
    return legend


def finish(ax: Axes, *, title: str | None, caption: str | None, legend: bool = True) -> None:
    """Add the title, caption and legend, with users' text shown exactly as they wrote it."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    for old in [ax.get_legend(), *(text for text in ax.texts if text.get_gid() == "caption")]:
        if old is not None:
            old.remove()
    if legend:
        _place_legend(ax, named_lines(ax))
    pad = 6 if caption is None else 18
    ax.set_title(title or "", loc="left", fontsize="medium", pad=pad, **AS_WRITTEN)
    if caption is not None:
        ax.annotate(
            caption,
            (0, 1),
            (0, 5),
            xycoords="axes fraction",
            textcoords="offset points",
            fontsize="small",
            color="0.35",
            gid="caption",
            in_layout=not title,  # A title makes room for it, and its width squeezes no panel.
            **AS_WRITTEN,
        )


def _place_legend(ax: Axes, lines: list[Line2D]) -> None:
    if len(lines) <= _MOST_INSIDE:  # Without a frame, its dots would pass for data.
        add_legend(ax, lines, frameon=any(line.get_linestyle() == "None" for line in lines))
        return
    columns = math.ceil(len(lines) / _MOST_IN_A_COLUMN)
    tight = {"labelspacing": 0.25, "handlelength": 3, "borderpad": 0}
    legend = add_legend(ax, lines, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns, **tight)
    page = ax.figure
    if isinstance(page, Page) and page.get_figwidth() == FIGURE["figsize"][0]:
        page.set_figwidth(page.get_figwidth() - 0.5 + legend.get_window_extent().width / page.dpi)
