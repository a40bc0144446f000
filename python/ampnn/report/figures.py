"""Figures in one style, as SVG images in data addresses."""

import base64
import io
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE: Any = {
    "svg.hashsalt": "ampnn",
    "font.size": 9,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-3, 4),
    "legend.frameon": False,
    # Readable with any colour vision (Okabe and Ito).
    "axes.prop_cycle": cycler(
        color=["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
    ),
}
styled = mpl.rc_context(_STYLE)
"""Decorates a function that draws."""


@dataclass(frozen=True)
class Plot:
    title: str
    address: str
    note: str = ""

    @classmethod
    def of(cls, title: str, axes: Axes, note: str = "") -> "Plot":
        figure, image = axes.get_figure(root=True), io.BytesIO()
        assert figure is not None
        figure.savefig(image, format="svg", metadata={"Date": None})
        data = base64.b64encode(image.getvalue()).decode()
        return cls(title, f"data:image/svg+xml;base64,{data}", note)


def new_axes(**settings: Any) -> Axes:
    return Figure(figsize=(4.6, 3.2), layout="constrained").subplots(subplot_kw=settings)


def add_legend(axes: Axes, lines: list[Any], labels: list[str]) -> None:
    """Labels may be file names, which are not mathematics."""
    for text in axes.legend(lines, labels).get_texts():
        text.set_parse_math(False)
