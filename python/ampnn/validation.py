"""A model's accuracy against exact values."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Flags, Floats
from ampnn.card.protons import PHOTON, Cuts
from ampnn.dataset import Dataset, Points, monte_carlo_sum
from ampnn.providers import Model, Result, load
from ampnn.virtuals import at_scale

RELATIVE_ERROR = "surrogate / exact - 1"
# Those of Table 1 of arXiv:2106.09474, in GeV, on top of the cuts that the points already pass.
_HARDER_CUTS = {
    "photon pT > 50 GeV": {"photon_pt": 50},
    "diphoton mass > 50 GeV": {"diphoton_mass": 50},
}
_NO_CUTS = dict.fromkeys(Cuts.model_fields, 0.0) | {"photon_eta": np.inf, "jet_eta": np.inf}


def error_unit(model: Model, values: Floats) -> Floats | float:
    """Errors are relative to a loop-induced value, and absolute for a k-factor."""
    return np.abs(values) if model.core.process.is_loop_induced else 1


class Shift(NamedTuple):
    """Of a sum over points, relative to the exact sum over the same points."""

    value: float
    error: float
    """From the number of points."""
    band: float
    """What the replicas expect of it."""


@dataclass(frozen=True)
class Assessment:
    """A model's answers at labelled points. All of them count, inside the domain or not."""

    model: Model
    points: Points
    exact: Floats
    result: Result

    @classmethod
    def of(cls, model: Model, points: Points) -> "Assessment":
        assert points.value is not None
        return cls(model, points, points.value, model(points.momenta, points.scales))

    @property
    def errors(self) -> Floats:
        return (self.result.value - self.exact) / error_unit(self.model, self.exact)

    @property
    def is_virtual(self) -> bool:
        return not self.model.core.process.is_loop_induced

    @property
    def error_name(self) -> str:
        return "k - exact k" if self.is_virtual else RELATIVE_ERROR

    def at_scale(self, factor: float) -> "Assessment":
        """Of a virtual correction, at mu = factor sqrt(s)."""
        flavours = self.model.description.light_flavours
        return self.of(self.model, at_scale(self.model.process, flavours, self.points, factor))

    @property
    def pulls(self) -> Floats:
        return (self.result.value - self.exact) / self.result.error

    @property
    def sigmas(self) -> Floats:
        """The stated errors, in the unit of `errors`."""
        return self.result.error / error_unit(self.model, self.result.value)

    def accuracy(self) -> dict[str, float]:
        error, pull = np.abs(self.errors), np.abs(self.pulls)
        ranks = np.argsort(np.argsort([self.sigmas, error])).astype(np.float64)
        accuracy = {
            "points": len(error),
            "median_error": float(np.median(error)),
            "error_99": float(np.quantile(error, 0.99)),
            "within_one_sigma": float(np.mean(pull <= 1)),
            "within_four_sigma": float(np.mean(pull <= 4)),
            "rank_correlation": float(np.ravel(np.corrcoef(ranks))[1]) if len(error) > 1 else 0,
            "outside_domain": float(np.mean(~self.result.in_domain)),
        }
        if self.result.single_pole is not None and self.points.single_pole is not None:
            error = np.abs(self.result.single_pole - self.points.single_pole)
            accuracy["pole_median_error"] = float(np.median(error))
            accuracy["pole_error_99"] = float(np.quantile(error, 0.99))
        return accuracy

    def shifts(self, selections: list[Flags]) -> list[Shift]:
        """Of the cross section of each selection; without weights, of the sum of the values."""
        weight = 1 if self.points.weight is None else self.points.weight
        ours, exact = weight * self.result.value, weight * self.exact
        deviations = self.model.replica_ratios(self.points.momenta) - 1
        shifts = []
        for rows in selections:
            total = exact[rows].sum()
            ratio = ours[rows].sum() / total
            error = np.linalg.norm(ours[rows] - ratio * exact[rows])
            band = np.sqrt(np.mean((ours[rows] @ deviations[rows]) ** 2))
            shifts.append(Shift(ratio - 1, error / abs(total), band / abs(total)))
        return shifts


class CrossSectionRow(NamedTuple):
    cuts: str
    points: int
    exact: tuple[float, float] | None
    """In pb with its Monte Carlo error, if the points have weights."""
    shifts: list[Shift]
    """One for each model."""


def cross_sections(assessments: list[Assessment], dataset: Dataset) -> list[CrossSectionRow]:
    """The assessments share their points, which are the dataset's or a random part of them."""
    points, process = assessments[0].points, _core.Process(dataset.process)
    selections = {"as sampled": np.ones(len(points), bool)}
    for name, cuts in _HARDER_CUTS.items():
        rows = _core.Cuts(**_NO_CUTS | cuts).accept(process, points.momenta)
        if process.codes.count(PHOTON) == 2 and rows.any():
            selections[name] = rows
    shifts = [assessment.shifts(list(selections.values())) for assessment in assessments]
    share = len(points) / len(dataset.labelled()[0])

    def exact(rows: Flags) -> tuple[float, float] | None:
        if points.weight is None:
            return None
        terms = points.weight * assessments[0].exact / share
        return monte_carlo_sum(terms[rows], share * dataset.metadata["origin"]["trials"])

    return [
        CrossSectionRow(name, int(rows.sum()), exact(rows), [each[index] for each in shifts])
        for index, (name, rows) in enumerate(selections.items())
    ]


def _may_overlap(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """Samples from one seed and set-up begin with the same points, whatever their sizes."""
    origins = [
        {
            key: value
            for key, value in dataset["origin"].items()
            if key not in ("sampling", "trials")
        }
        for dataset in (first, second)
    ]
    same_stream = "seed" in origins[0] and origins[0] == origins[1]
    return same_stream or first["identity"] == second["identity"]


def validate(names_or_paths: list[str], dataset: Dataset) -> dict[str, Assessment]:
    models = [load(name, dataset.process) for name in names_or_paths]
    points = dataset.labelled()[0]
    flavours = dataset.metadata["labels"]["light_flavours"]
    for model in models:
        served, provenance = model.description, model.metadata["provenance"]
        if dataset.metadata["identity"] in provenance.get("additions", ()) or (
            "dataset" in provenance and _may_overlap(provenance["dataset"], dataset.metadata)
        ):
            raise AmpnnError(
                f"'{served.name}' was trained on points of '{dataset.folder}'; sample with another "
                "seed, or see `ampnn info` for its accuracy on the points that training held back"
            )
        if flavours != served.light_flavours or model.process != dataset.process:
            raise AmpnnError(
                f"'{served.name}' holds for {model.loop_content}, but the dataset for "
                f"{dataset.process} with {flavours}"
            )
    return {model.description.name: Assessment.of(model, points) for model in models}


def describe_accuracy(accuracy: dict[str, float]) -> str:
    return (
        f"median error {accuracy['median_error']:.2g} and 99% below {accuracy['error_99']:.2g} on "
        f"{accuracy['points']} points; {accuracy['within_one_sigma']:.0%} within one sigma; "
        f"{accuracy['outside_domain']:.2%} outside the domain"
    )
