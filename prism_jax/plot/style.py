"""The look that every figure shares."""

from io import BytesIO
from numbers import Integral, Real
from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

FIGURE: dict[str, Any] = {"figsize": (5.5, 3.7), "layout": "constrained"}
# Okabe and Ito's colour-blind-safe palette, less its yellow. Dashes tell lines apart in grey.
_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
_DASHES = "-", "--", "-.", ":"


class Page(Figure):
    """A figure that pyplot does not hold, and that a notebook shows all the same."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**FIGURE | options)

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png")
        return buffer.getvalue()


def new_axes() -> Axes:
    import matplotlib.pyplot as plt  # Only here: it picks a back end, which a given Axes has.

    return plt.subplots(**FIGURE)[1]


def line_style(index: int) -> dict[str, Any]:
    """A different pair of colour and dashes for each of 28 lines."""
    colour, dashes = _COLOURS[index % 7], _DASHES[index % 4]
    return {"color": colour, "linestyle": dashes, "linewidth": 1.6, "gid": f"curve{index}"}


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


def title(data: xr.Dataset, with_horizon: bool = False) -> str:
    """The environment, and the settings that all of the data shares."""
    fixed = {k: data.attrs[k] for k in ["n", "k", *["horizon"] * with_horizon] if k in data.attrs}
    fixed = {k: int(v) for k, v in fixed.items()}
    for name, values in data.final_regret.coords.items():
        if name not in ("learner", "cell", "run", "instance") and len(set(values.values.flat)) == 1:
            fixed[str(name)] = values.values.ravel().tolist()[0]
    name = fixed.pop("environment", data.attrs["environment"])
    return f"{name} ({describe(fixed)})" if fixed else str(name)


def start_at_zero(ax: Axes) -> None:
    ax.get_lines()[-1].sticky_edges.y.append(0)
    ax.dataLim.update_from_data_y([0], ignore=False)
    ax.autoscale_view()


def finish(ax: Axes, *, title: str, caption: str) -> None:
    """Add the title and a legend, with users' text shown exactly as they wrote it."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    # A legend drops labels that start with an underscore, so ours are filled in afterwards.
    lines = [line for line in ax.lines if line.get_gid() or str(line.get_label())[0] != "_"]
    legend = ax.legend(lines, ["line"] * len(lines), frameon=False, fontsize="small")
    for text, line in zip(legend.get_texts(), lines):
        text.set(text=line.get_label(), parse_math=False, usetex=False)
    ax.set_title(title, loc="left", fontsize="medium", parse_math=False, usetex=False, pad=18)
    for old in [text for text in ax.texts if text.get_gid() == "caption"]:
        old.remove()
    ax.annotate(
        caption,
        (0, 1),
        (0, 5),
        xycoords="axes fraction",
        textcoords="offset points",
        fontsize="small",
        color="0.35",
        gid="caption",
        usetex=False,
    )
