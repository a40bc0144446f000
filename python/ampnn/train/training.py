"""From a labelled dataset to a model file, by any method."""

from collections.abc import Sequence
from pathlib import Path

from ampnn import _core
from ampnn.dataset import Dataset, concatenate
from ampnn.files import key_of, new_file, require_not_folder, resumable
from ampnn.model_file import model_metadata, write_model
from ampnn.providers import load
from ampnn.train.samples import partition_cut, split
from ampnn.train.settings import FksTraining, PreciseTraining, Training, VirtualTraining
from ampnn.train.shards import Job, fit_ensemble
from ampnn.validation import Assessment
from ampnn.workers import LOCAL, Workers


def train(
    dataset: Dataset,
    path: Path,
    settings: Training | VirtualTraining,
    seed: int,
    additions: Sequence[Dataset] = (),
    workers: Workers = LOCAL,
) -> dict[str, float]:
    """Write a model file, and return its accuracy on points that played no part in making it.

    All of `additions` is trained on: points that were picked for their errors are no fair test.
    """
    require_not_folder(path)
    process = dataset.process
    own, held_out, test = split(dataset, seed)
    training = concatenate([own, *(more.labelled()[0] for more in additions)])
    flavours = dataset.metadata["labels"]["light_flavours"]
    fitted = len(training) + len(held_out)
    if isinstance(settings, PreciseTraining):
        settings, fitted = settings.sized_for(process, len(training)), len(training)
    elif isinstance(settings, FksTraining):
        y_p = partition_cut(process, concatenate([training, held_out]).momenta, settings.y_p)
        settings = settings.model_copy(update={"y_p": y_p})
    columns = (
        column for part in (training, held_out) for _, column in sorted(part.columns().items())
    )
    checksums = (_core.checksum(column.tobytes()) for column in columns)
    key = key_of(process, flavours, settings.model_dump_json(), seed, *checksums)
    with resumable(path, key) as kept, new_file(path) as partial:
        job = Job(process, flavours, settings, seed, kept)
        tensors = fit_ensemble(job, training, held_out, workers)
        provenance = {
            "seed": seed,
            "training": settings.model_dump(),
            "training_points": fitted,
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
