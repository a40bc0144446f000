"""Figures, as SVG images in data addresses."""

import base64
import functools
import io
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import LogLocator, NullFormatter

from ampnn import installation
from ampnn.arrays import Floats
from ampnn.histograms import Histogram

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


@dataclass(frozen=True)
class Plot:
    title: str
    address: str
    note: str = ""


@dataclass(frozen=True)
class Curve:
    label: str
    histogram: Histogram
    ratio: tuple[Floats, Floats] | None = None
    """What the lower panel shows, with its errors."""
    band: tuple[Floats, Floats] | None = None


def short_name(path: str) -> str:
    """A histogram's path without the analysis's options."""
    analysis, _, name = path.lstrip("/").partition("/")
    return f"{analysis.split(':')[0]}/{name}"


@functools.cache
def _plot_parser() -> Any:
    import rivet

    return rivet.PlotParser([str(installation.RIVET_FOLDER), *rivet.getAnalysisPlotPaths()])


def _headers(path: str) -> dict[str, str]:
    """What the analysis's .plot file says of a histogram."""
    return dict(_plot_parser().getHeaders("/" + short_name(path)) or {})


def _drawable(label: str) -> str:
    """Rivet's labels are LaTeX, of which Matplotlib knows only part."""
    label = label.replace(r"\text{", r"\mathrm{")
    try:
        MathTextParser("path").parse(label)
    except ValueError:
        return label.replace("$", "")
    return label


def _address(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _draw(axes: Axes, bins: Histogram, values: Floats, errors: Floats, index: int) -> Any:
    edges = np.column_stack([bins.low, bins.high]).ravel()
    centres = bins.low + (bins.high - bins.low) * (0.5 + 0.08 * ((index + 1) // 2) * (-1) ** index)
    colour = f"C{index}"
    axes.vlines(centres, values - errors, values + errors, color=colour, linewidth=0.9)
    style = "-" if index == 0 else "--"
    return axes.plot(edges, np.repeat(values, 2), style, color=colour, linewidth=1.2)[0]


def histogram_plot(
    path: str, curves: list[Curve], ratio_label: str, ratio_centre: float, note: str = ""
) -> Plot:
    headers = _headers(path)
    with mpl.rc_context(_STYLE):
        figure = Figure(figsize=(4.6, 4.1))
        figure.subplots_adjust(left=0.17, right=0.97, top=0.95, bottom=0.12, hspace=0.14)
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[2.4, 1])
        first = curves[0].histogram
        logarithmic = headers.get("LogY", "1") == "1" and bool(np.any(first.values > 0))
        lines = []
        for index, curve in enumerate(curves):
            bins = curve.histogram
            values = np.where(bins.values > 0, bins.values, np.nan) if logarithmic else bins.values
            lines.append(_draw(top, bins, values, bins.errors, index))
            if curve.band is not None:
                lower, upper = curve.band
                width = bins.high - bins.low
                top.bar(bins.low, upper - lower, width, lower, align="edge", color="0.87", zorder=0)
            if curve.ratio is not None:
                _draw(bottom, bins, *curve.ratio, index)
        if logarithmic:
            top.set_yscale("log")
            positive = first.values[first.values > 0]
            top.set_ylim(0.3 * positive.min(), 3 * positive.max())
        if headers.get("LogX") == "1" and first.low[0] > 0:
            top.set_xscale("log")
            few_decades = first.high[-1] < 100 * first.low[0]
            top.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
            top.xaxis.set_major_formatter("{x:g}")
            top.xaxis.set_minor_formatter(NullFormatter())
        top.set_xlim(first.low[0], first.high[-1])
        top.set_ylabel(_drawable(headers.get("YLabel", "")))
        for text in top.legend(lines, [curve.label for curve in curves]).get_texts():
            text.set_parse_math(False)
        bottom.axhline(ratio_centre, color="0.5", linewidth=0.7, zorder=0)
        bottom.set_xlabel(_drawable(headers.get("XLabel", "")))
        bottom.set_ylabel(ratio_label)
        title = headers.get("Title", "")
        plain = title and "$" not in title and "\\" not in title
        name = short_name(path)
        return Plot(f"{title} ({name})" if plain else name, _address(figure), note)


def ratio_plots(ratios: Floats) -> list[Plot]:
    """The distribution of surrogate / exact, at its core and in its tails."""
    deviation = ratios - 1
    size = np.clip(np.abs(deviation), 1e-9, None)
    reach = np.quantile(size, 0.98)
    panels = [
        ("The central 98%", deviation, np.linspace(-reach, reach, 61), "surrogate / exact - 1"),
        ("All events", size, np.geomspace(1e-9, 2 * size.max(), 61), "|surrogate / exact - 1|"),
    ]
    plots = []
    for title, values, edges, label in panels:
        with mpl.rc_context(_STYLE):
            figure = Figure(figsize=(4.6, 3.2), layout="constrained")
            axes = figure.subplots()
            axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color="C1")
            axes.set(xlabel=label, ylabel="events")
            if values is size:
                axes.set(xscale="log", yscale="log")
            plots.append(Plot(title, _address(figure)))
    return plots
