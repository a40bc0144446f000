"""Figures of a virtual correction's models across scales, and of their integrals."""

from typing import NamedTuple

import numpy as np

from ampnn.arrays import Floats
from ampnn.dataset import monte_carlo_sum
from ampnn.report.accuracy_plots import Models
from ampnn.report.figures import Plot, add_legend, new_axes, styled
from ampnn.validation import Assessment

_TRAJECTORIES = 3
_TRAJECTORY_FACTORS = np.geomspace(1 / 8, 8, 37)
_SCALES = {"√s / 2": 0.5, "√s": 1.0, "2 √s": 2.0}
_SCALE_LABEL = r"$\mu_R / \sqrt{s}$"


class Integral(NamedTuple):
    """One model's virtual cross section at one scale, over the Born's."""

    exact: Floats
    """Each point's share of it."""
    residuals: Floats
    """The model's less the exact ones."""
    replicas: Floats
    """Each replica's cross section less the exact one."""
    born: Floats
    """Each point's share of the Born cross section."""

    @classmethod
    def of(cls, assessment: Assessment) -> "Integral":
        points, value = assessment.points, assessment.result.value
        assert points.born is not None
        born = points.born * (1 if points.weight is None else points.weight)
        born /= born.sum()
        ratios = assessment.model.replica_ratios(points.momenta, points.scales)
        exact = born * assessment.exact
        return cls(exact, born * value - exact, (born * value) @ ratios - exact.sum(), born)

    @property
    def monte_carlo_error(self) -> float:
        return monte_carlo_sum(self.exact, len(self.exact))[1]


type Integrals = dict[str, dict[str, Integral]]
"""By scale, then by model."""


def integrals(models: Models) -> Integrals:
    return {
        name: {label: Integral.of(each.at_scale(factor)) for label, each in models.items()}
        for name, factor in _SCALES.items()
    }


@styled
def trajectory_plots(models: Models) -> list[Plot]:
    values = new_axes(xlabel=_SCALE_LABEL, ylabel="k")
    errors = new_axes(xlabel=_SCALE_LABEL, ylabel="|k - exact k|", yscale="log")
    for axes in (values, errors):
        axes.set_xscale("log", base=2)
    lines = []
    for index, assessment in enumerate(models.values()):
        first = Assessment.of(assessment.model, assessment.points[:_TRAJECTORIES])
        steps = [first.at_scale(factor) for factor in _TRAJECTORY_FACTORS]
        colour = f"C{index}"
        values.plot(_TRAJECTORY_FACTORS, [step.result.value for step in steps], "--", color=colour)
        sizes = np.abs([step.errors for step in steps])
        lines.append(errors.plot(_TRAJECTORY_FACTORS, sizes, color=colour, linewidth=1)[0])
    exact = values.plot(_TRAJECTORY_FACTORS, [step.exact for step in steps], color="0.7", zorder=0)
    add_legend(values, [exact[0], *lines], ["exact", *models])
    add_legend(errors, lines, list(models))
    note = "The first three points. The exact curves follow from each point's poles."
    return [
        Plot.of("Scale trajectories", values, note),
        Plot.of("Errors along the trajectories", errors),
    ]


@styled
def convergence_plot(scale: str, by_model: dict[str, Integral]) -> Plot:
    axes = new_axes(xlabel="points", ylabel="error over the Born", xscale="log", yscale="log")
    first = next(iter(by_model.values()))
    # A dataset's grids follow each other, so its first points are no fair sample.
    order = np.random.default_rng(0).permutation(len(first.exact))
    counts = np.unique(np.geomspace(min(10, len(order)), len(order), 120).astype(int))

    def running(terms: Floats) -> Floats:
        return np.asarray(np.cumsum(terms[order])[counts - 1])

    born = running(first.born)
    lines = [
        axes.plot(counts, np.abs(running(each.residuals)) / born)[0] for each in by_model.values()
    ]
    variance = np.maximum(running(first.exact**2) - running(first.exact) ** 2 / counts, 0)
    lines += axes.plot(counts, np.sqrt(variance) / born, ":", color="0.3")
    add_legend(axes, lines, [*by_model, "Monte Carlo error"])
    return Plot.of(f"The virtual cross section at {scale}", axes)


@styled
def replica_plot(label: str, by_scale: dict[str, Integral]) -> Plot:
    axes = new_axes(xlabel="scale", ylabel="(replica - exact) / Born")
    for place, integral in enumerate(by_scale.values()):
        shifts = integral.replicas
        axes.bar(place, 2 * shifts.std(), 0.7, shifts.mean() - shifts.std(), color="#c9e2f3")
        axes.plot(place + np.linspace(-0.25, 0.25, len(shifts)), shifts, ".", color="C1")
    axes.axhline(0, color="0.3", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.set_xticks(range(len(by_scale)), list(by_scale))
    return Plot.of(f"The replicas' cross sections: {label}", axes, "Bands are their spread.")
