"""From a labelled dataset to a model file, by any method."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ampnn import _core
from ampnn.dataset import Dataset, Points, concatenate
from ampnn.files import new_file
from ampnn.model_file import Tensors, model_metadata, write_model
from ampnn.providers import load
from ampnn.train.samples import Sample, split
from ampnn.train.settings import AntennaTraining, PreciseTraining, Training, VirtualTraining
from ampnn.validation import Assessment


def _fit_precise(
    process: str,
    flavours: int,
    training: Points,
    calibration: Points,
    settings: PreciseTraining,
    rng: np.random.Generator,
) -> Tensors:
    if not _core.Process(process).is_loop_induced:
        from ampnn.train.precise_virtual import fit_precise_virtual

        return fit_precise_virtual(process, flavours, training, calibration, settings, rng)
    from ampnn.train.precise import fit_precise

    fitted, held_out = (Sample.of(process, points) for points in (training, calibration))
    return fit_precise(process, fitted, held_out, settings, rng)


def train(
    dataset: Dataset,
    path: Path,
    settings: Training | VirtualTraining,
    seed: int,
    additions: Sequence[Dataset] = (),
) -> dict[str, float]:
    """Write a model file, and return its accuracy on points that played no part in making it.

    All of `additions` is trained on: points that were picked for their errors are no fair test.
    """
    process = dataset.process
    own, held_out, test = split(dataset, seed)
    training = concatenate([own, *(more.labelled()[0] for more in additions)])
    flavours = dataset.metadata["labels"]["light_flavours"]
    rng = np.random.default_rng([seed, 3])
    with new_file(path) as partial:
        if isinstance(settings, PreciseTraining):
            settings = settings.sized_for(process, len(training))
            tensors = _fit_precise(process, flavours, training, held_out, settings, rng)
        else:
            training = concatenate([training, held_out])  # each replica makes its own split
            if isinstance(settings, AntennaTraining):
                from ampnn.train.antenna import fit_antenna

                tensors = fit_antenna(process, training, settings, rng)
            else:
                from ampnn.train.fks import fit_fks

                settings, tensors = fit_fks(process, Sample.of(process, training), settings, rng)
        provenance = {
            "seed": seed,
            "training": settings.model_dump(),
            "training_points": len(training),
            "dataset": {
                key: dataset.metadata[key] for key in ("identity", "points", "origin", "labels")
            },
            "additions": [addition.metadata["identity"] for addition in additions],
        }
        metadata = model_metadata(
            settings.method, settings.activation, process, flavours, provenance
        )
        # The accuracy is that of the file as the C++ core reads it.
        write_model(partial, tensors, metadata)
        accuracy = Assessment.of(load(partial), test).accuracy()
        write_model(partial, tensors, metadata | {"accuracy": accuracy})
    return accuracy
