"""From a labelled dataset to a model file, by any method."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ampnn.dataset import Dataset, concatenate
from ampnn.files import new_file
from ampnn.model_file import model_metadata, write_model
from ampnn.providers import load
from ampnn.train.samples import Sample, split
from ampnn.train.settings import PreciseTraining, Training
from ampnn.validation import Assessment


def train(
    dataset: Dataset, path: Path, settings: Training, seed: int, additions: Sequence[Dataset] = ()
) -> dict[str, float]:
    """Write a model file, and return its accuracy on points that played no part in making it.

    All of `additions` is trained on: points that were picked for their errors are no fair test.
    """
    process = dataset.process
    own, held_out, test = split(dataset, seed)
    training = Sample.of(process, concatenate([own, *(more.labelled()[0] for more in additions)]))
    calibration = Sample.of(process, held_out)
    rng = np.random.default_rng([seed, 3])
    with new_file(path) as partial:
        if isinstance(settings, PreciseTraining):
            from ampnn.train.precise import fit_precise

            settings = settings.sized_for(process, len(training.value))
            tensors = fit_precise(process, training, calibration, settings, rng)
        else:
            from ampnn.train.fks import fit_fks

            training += calibration  # each replica makes its own validation split
            settings, tensors = fit_fks(process, training, settings, rng)
        provenance = {
            "seed": seed,
            "training": settings.model_dump(),
            "training_points": len(training.value),
            "dataset": {
                key: dataset.metadata[key] for key in ("identity", "points", "origin", "labels")
            },
            "additions": [addition.metadata["identity"] for addition in additions],
        }
        flavours = dataset.metadata["labels"]["light_flavours"]
        metadata = model_metadata(
            settings.method, settings.activation, process, flavours, provenance
        )
        # The accuracy is that of the file as the C++ core reads it.
        write_model(partial, tensors, metadata)
        accuracy = Assessment.of(load(partial), test).accuracy()
        write_model(partial, tensors, metadata | {"accuracy": accuracy})
    return accuracy
