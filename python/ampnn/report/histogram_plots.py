"""Figures of Rivet's histograms."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import LogLocator, NullFormatter

from ampnn import installation
from ampnn.arrays import Floats
from ampnn.histograms import Histogram
from ampnn.report.figures import Plot, add_legend, styled


@dataclass(frozen=True)
class Curve:
    label: str
    histogram: Histogram
    ratio: tuple[Floats, Floats] | None = None
    """What the lower panel shows, with its errors."""
    band: tuple[Floats, Floats] | None = None
    ratio_band: Floats | None = None
    """The half-width of a band around the lower panel's centre."""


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


def _draw(axes: Axes, bins: Histogram, values: Floats, errors: Floats, index: int) -> Any:
    edges = np.column_stack([bins.low, bins.high]).ravel()
    centres = bins.low + (bins.high - bins.low) * (0.5 + 0.08 * ((index + 1) // 2) * (-1) ** index)
    colour = f"C{index}"
    axes.vlines(centres, values - errors, values + errors, color=colour, linewidth=0.9)
    style = "-" if index == 0 else "--"
    return axes.plot(edges, np.repeat(values, 2), style, color=colour, linewidth=1.2)[0]


@styled
def histogram_plot(
    path: str, curves: list[Curve], ratio_label: str, ratio_centre: float, note: str = ""
) -> Plot:
    headers = _headers(path)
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
        width = bins.high - bins.low
        if (half := curve.ratio_band) is not None:
            edge = ratio_centre - half
            bottom.bar(bins.low, 2 * half, width, edge, align="edge", color="#c9e2f3", zorder=0)
            bottom.use_sticky_edges = False
        if curve.band is not None:
            lower, upper = curve.band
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
    add_legend(top, lines, [curve.label for curve in curves])
    bottom.axhline(ratio_centre, color="0.5", linewidth=0.7, zorder=0)
    bottom.set_xlabel(_drawable(headers.get("XLabel", "")))
    bottom.set_ylabel(ratio_label)
    title = headers.get("Title", "")
    plain = title and "$" not in title and "\\" not in title
    name = short_name(path)
    return Plot.of(f"{title} ({name})" if plain else name, top, note)
