"""Models' accuracy side by side: a page of its own, and a section of a study's report."""

from dataclasses import dataclass
from pathlib import Path

from ampnn.dataset import Dataset
from ampnn.report.accuracy_plots import Models, accuracy_plots
from ampnn.report.figures import Plot
from ampnn.report.page import write_page
from ampnn.validation import CrossSectionRow, cross_sections


@dataclass(frozen=True)
class Validation:
    models: Models
    cross_sections: list[CrossSectionRow]
    plots: list[Plot]

    @classmethod
    def of(cls, models: Models, dataset: Dataset) -> "Validation":
        energy = dataset.metadata["origin"].get("collider", {}).get("energy")
        rows = cross_sections(list(models.values()), dataset)
        return cls(models, rows, accuracy_plots(models, energy))


def write_validation(page: Path, models: Models, dataset: Dataset) -> None:
    served = next(iter(models.values())).model
    validation = Validation.of(models, dataset)
    write_page(page, "validation.html", dataset=dataset, served=served, validation=validation)
