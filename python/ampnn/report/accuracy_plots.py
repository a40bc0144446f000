"""Figures of models' errors at labelled points. `models` maps labels to assessments."""

from collections.abc import Callable

import numpy as np
from matplotlib.colors import LogNorm
from scipy.special import erf
from scipy.stats import binned_statistic, binned_statistic_2d

from ampnn import _core
from ampnn.arrays import Floats
from ampnn.report.figures import Plot, add_legend, new_axes, styled
from ampnn.validation import RELATIVE_ERROR, Assessment

type Models = dict[str, Assessment]

_SMALLEST_ERROR = 1e-9
_LARGEST_PULL = 6
# A bin with fewer points has no telling quantiles.
_MIN_BIN_POINTS = 5


def _size(errors: Floats) -> Floats:
    return np.asarray(np.maximum(np.abs(errors), _SMALLEST_ERROR))


def _log_edges(values: Floats, bins: int) -> Floats:
    return np.geomspace(0.999 * values.min(), 1.001 * values.max(), bins + 1)


def _quantile(share: float) -> Callable[[Floats], float]:
    return lambda x: float(np.quantile(x, share)) if len(x) >= _MIN_BIN_POINTS else np.nan


@styled
def distribution_plot(
    errors: dict[str, Floats], unit: str = "points", name: str = RELATIVE_ERROR
) -> Plot:
    axes = new_axes(xlabel=f"|{name}|", ylabel=unit, xscale="log", yscale="log")
    edges = _log_edges(_size(np.concatenate(list(errors.values()))), 60)
    lines = [axes.stairs(np.histogram(_size(each), edges)[0], edges) for each in errors.values()]
    add_legend(axes, lines, list(errors))
    return Plot.of(f"Errors of all {unit}", axes)


@styled
def core_plot(label: str, errors: Floats, unit: str = "points", name: str = RELATIVE_ERROR) -> Plot:
    axes = new_axes(xlabel=name, ylabel=unit)
    edges = np.linspace(-1, 1, 61) * np.quantile(_size(errors), 0.98)
    axes.stairs(np.histogram(errors, edges)[0], edges, fill=True, color="C1")
    return Plot.of(f"The central 98%: {label}", axes)


@styled
def _profile_plot(
    title: str, label: str, models: Models, position: Callable[[Assessment], Floats], note: str = ""
) -> Plot:
    name = next(iter(models.values())).error_name
    axes = new_axes(xlabel=label, ylabel=f"|{name}|", xscale="log", yscale="log")
    lines = []
    for index, assessment in enumerate(models.values()):
        x = np.maximum(position(assessment), np.finfo(float).tiny)
        edges = _log_edges(x, 24)
        low, median, high = (
            binned_statistic(x, _size(assessment.errors), _quantile(share), edges).statistic
            for share in (0.05, 0.5, 0.95)
        )
        centres, colour = np.sqrt(edges[1:] * edges[:-1]), f"C{index}"
        axes.fill_between(centres, low, high, color=colour, alpha=0.15, linewidth=0)
        lines += axes.plot(centres, median, ".-", color=colour)
    axes.update_datalim([(x.min(), np.median(_size(assessment.errors)))])
    add_legend(axes, lines, list(models))
    return Plot.of(title, axes, f"Medians, with the central 90%. {note}")


@styled
def _pull_plot(models: Models) -> Plot:
    axes = new_axes(xlabel="(surrogate - exact) / sigma", ylabel="share of points", yscale="log")
    edges = np.linspace(-_LARGEST_PULL, _LARGEST_PULL, 49)
    lines: list[object] = []
    for assessment in models.values():
        pulls = np.clip(assessment.pulls, edges[0], edges[-1])
        lines.append(axes.stairs(np.histogram(pulls, edges)[0] / len(pulls), edges))
    lines.append(axes.stairs(np.diff(erf(edges / np.sqrt(2))) / 2, edges, color="0.6", ls=":"))
    axes.set_ylim(0.5 / len(pulls), 1)
    add_legend(axes, lines, [*models, "Gaussian"])
    return Plot.of("Pulls", axes, "The outer bins hold all larger pulls too.")


@styled
def _coverage_plot(models: Models) -> Plot:
    axes = new_axes(xlabel="k", ylabel="share of points within k sigma", ylim=(0, 1.02))
    k = np.linspace(0, _LARGEST_PULL, 61)
    lines = []
    for assessment in models.values():
        pulls = np.sort(np.abs(assessment.pulls))
        lines += axes.plot(k, np.searchsorted(pulls, k, "right") / len(pulls))
    lines += axes.plot(k, erf(k / np.sqrt(2)), ":", color="0.6")
    add_legend(axes, lines, [*models, "Gaussian"])
    return Plot.of("Coverage", axes)


@styled
def _beam_plot(
    title: str, beams: Floats, labels: tuple[str, str], values: Floats, key: str, statistic: object
) -> Plot:
    axes = new_axes(xlabel=labels[0], ylabel=labels[1], xscale="log", yscale="log")
    edges = _log_edges(beams, 16)
    grid = binned_statistic_2d(*beams.T, values, statistic, [edges, edges]).statistic
    if np.any(grid > 0):
        mesh = axes.pcolormesh(edges, edges, np.where(grid > 0, grid, np.nan).T, norm=LogNorm())
        axes.figure.colorbar(mesh, label=key)
    return Plot.of(title, axes)


@styled
def _divergence_plot(models: Models) -> Plot:
    first = next(iter(models.values()))
    y = _core.smallest_y(_core.Process(first.model.process), first.points.momenta)
    axes = new_axes(xlabel="$y_p$", ylabel="divergent share", xscale="log", yscale="log")
    edges = _log_edges(y, 60)
    weights = {"of the points": np.ones(len(y))}
    if first.points.weight is not None:
        weights["of the cross section"] = first.points.weight * first.exact
    lines = []
    for weight in weights.values():
        share = np.cumsum(np.histogram(y, edges, weights=weight)[0]) / weight.sum()
        lines += axes.plot(edges[1:], share)
    axes.axhspan(0.02, 0.08, color="0.9", zorder=0)
    axes.set_ylim(max(1 / len(y), 1e-4) / 2, 1.2)
    add_legend(axes, lines, list(weights))
    low, high = np.quantile(y, [0.02, 0.08])
    note = f"Points with some s_ij / s below y_p. From {low:.2g} to {high:.2g}, they are 2 to 8%."
    return Plot.of("The divergent region", axes, note)


def _common_plots(models: Models) -> list[Plot]:
    first = next(iter(models.values()))
    name, stated = first.error_name, "sigma" if first.is_virtual else "sigma / value"
    return [
        distribution_plot({label: each.errors for label, each in models.items()}, name=name),
        _profile_plot(
            "Error against the stated error",
            stated,
            models,
            lambda a: a.sigmas,
            "An honest Gaussian error has its median at 0.67 sigma.",
        ),
        _pull_plot(models),
        _coverage_plot(models),
        *(core_plot(label, each.errors, name=name) for label, each in models.items()),
    ]


def virtual_plots(models: Models) -> list[Plot]:
    born = next(iter(models.values())).points.born
    if born is None:
        return _common_plots(models)
    against_born = _profile_plot("Error against the Born", "Born $|M|^2$", models, lambda _: born)
    return [*_common_plots(models), against_born]


def loop_induced_plots(models: Models, collider_energy: float | None) -> list[Plot]:
    beams = next(iter(models.values())).points.momenta[:, :2, 0]
    labels = ("$E_1$ / GeV", "$E_2$ / GeV")
    if collider_energy is not None:
        beams, labels = 2 * beams / collider_energy, ("$x_1$", "$x_2$")
    median = _quantile(0.5)
    return [
        *_common_plots(models),
        _profile_plot("Error against the value", "exact $|M|^2$", models, lambda a: a.exact),
        _divergence_plot(models),
        *(
            _beam_plot(f"Error by beam: {label}", beams, labels, _size(a.errors), "median", median)
            for label, a in models.items()
        ),
        _beam_plot("Points by beam", beams, labels, beams[:, 0], "points", "count"),
    ]
