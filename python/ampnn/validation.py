"""A model's accuracy against exact values."""

from typing import Any

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.dataset import Dataset
from ampnn.providers import Provider, load


def measure_accuracy(model: Provider, momenta: Floats, value: Floats) -> dict[str, float]:
    """Errors are |surrogate / exact - 1|, over all points, inside the domain or not."""
    result = model(momenta)
    error = np.abs(result.value / value - 1)
    return {
        "points": len(value),
        "median_error": float(np.median(error)),
        "error_99": float(np.quantile(error, 0.99)),
        "within_one_sigma": float(np.mean(np.abs(result.value - value) <= result.error)),
        "outside_domain": float(np.mean(~result.in_domain)),
    }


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


def validate(name_or_path: str, dataset: Dataset) -> dict[str, float]:
    model = load(name_or_path, dataset.process)
    points, value = dataset.labelled()
    if _may_overlap(model.metadata["provenance"]["dataset"], dataset.metadata):
        raise AmpnnError(
            f"the model was trained on points of '{dataset.folder}'; sample with another seed, "
            "or see `ampnn info` for its accuracy on the points that training held back"
        )
    flavours = dataset.metadata["labels"]["light_flavours"]
    if flavours != model.description.light_flavours:
        raise AmpnnError(
            f"the model holds for {model.description.loop_content}, but the dataset for {flavours}"
        )
    return measure_accuracy(model, points.momenta, value)


def describe_accuracy(accuracy: dict[str, float]) -> str:
    return (
        f"median error {accuracy['median_error']:.2g} and 99% below {accuracy['error_99']:.2g} on "
        f"{accuracy['points']} points; {accuracy['within_one_sigma']:.0%} within one sigma; "
        f"{accuracy['outside_domain']:.2%} outside the domain"
    )
