"""Models' accuracy side by side: a page of its own, and a section of a study's report."""

from dataclasses import dataclass
from pathlib import Path

from ampnn.dataset import Dataset
from ampnn.modelling import Trained
from ampnn.providers import load
from ampnn.report import scale_plots
from ampnn.report.accuracy_plots import Models, loop_induced_plots, virtual_plots
from ampnn.report.figures import Plot
from ampnn.report.page import write_page
from ampnn.train.samples import split
from ampnn.validation import Assessment, CrossSectionRow, cross_sections


@dataclass(frozen=True)
class Validation:
    models: Models
    plots: list[Plot]
    cross_sections: list[CrossSectionRow] | None = None
    """Of a loop-induced process."""
    integrals: scale_plots.Integrals | None = None
    """Of a virtual correction whose points have Borns and single poles."""

    @property
    def first(self) -> Assessment:
        return next(iter(self.models.values()))

    @classmethod
    def of(cls, models: Models, dataset: Dataset) -> "Validation":
        first = next(iter(models.values()))
        if not first.is_virtual:
            energy = dataset.metadata["origin"].get("collider", {}).get("energy")
            rows = cross_sections(list(models.values()), dataset)
            return cls(models, loop_induced_plots(models, energy), rows)
        plots = virtual_plots(models)
        if first.points.single_pole is not None:
            plots += scale_plots.trajectory_plots(models)
        if first.points.single_pole is None or first.points.born is None:
            return cls(models, plots)
        integrals = scale_plots.integrals(models)
        plots += [scale_plots.convergence_plot(*item) for item in integrals.items()]
        plots += [
            scale_plots.replica_plot(label, {scale: row[label] for scale, row in integrals.items()})
            for label in models
        ]
        return cls(models, plots, integrals=integrals)

    @classmethod
    def of_test_points(cls, trained: Trained, seed: int) -> "Validation":
        test_points = split(trained.dataset, seed)[2]
        return cls.of(
            {"surrogate": Assessment.of(load(trained.path), test_points)}, trained.dataset
        )


def write_validation(page: Path, models: Models, dataset: Dataset) -> None:
    validation = Validation.of(models, dataset)
    served = validation.first.model
    write_page(page, "validation.html", dataset=dataset, served=served, validation=validation)
