"""The `precise` method: an ensemble for ln(|M|^2 / envelope), from whitened log-invariants."""

import importlib.util
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.card import Training
from ampnn.dataset import Dataset
from ampnn.files import new_file
from ampnn.model_file import write_model
from ampnn.providers import coupling_factor, envelope, load
from ampnn.train.calibration import calibrate_errors, domain_bounds
from ampnn.validation import measure_accuracy

MIN_POINTS = 200
_MAX_HELD_OUT = 5000

type Rows = NDArray[np.intp]


def _split(features: Floats, rng: np.random.Generator) -> tuple[Rows, Rows, Rows]:
    """Rows for training, calibration and testing.

    A point that is repeated, also in another frame or leg order, is used once: a copy among the
    test points would flatter the accuracy.
    """
    rows = rng.permutation(np.sort(np.unique(features.round(8), axis=0, return_index=True)[1]))
    if len(rows) < MIN_POINTS:
        raise AmpnnError(f"training needs {MIN_POINTS} distinct points, but there are {len(rows)}")
    held_out = min(len(rows) // 20, _MAX_HELD_OUT)
    return rows[2 * held_out :], rows[:held_out], rows[held_out : 2 * held_out]


def _whitening(centred: Floats) -> Floats:
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    # A direction in which the points do not vary must not blow up rounding errors.
    return np.asarray(axes / np.sqrt(np.maximum(variances, 1e-6 * variances[-1])))


def _prepare_tensorflow() -> None:
    if importlib.util.find_spec("tensorflow") is None:
        raise AmpnnError("training needs TensorFlow: install ampnn with its [train] extra")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")


def train(dataset: Dataset, path: Path, settings: Training, seed: int) -> dict[str, float]:
    """Write a model file, and return its accuracy on points that played no part in making it."""
    points, value = dataset.labelled()
    process = dataset.process
    features, inputs = _core.features(_core.Process(process), points.momenta)
    rng = np.random.default_rng([seed, 1])
    training, calibration, test = _split(features, rng)

    input_mean = features[training, :inputs].mean(axis=0)
    centred = features[:, :inputs] - input_mean
    whitening = _whitening(centred[training])
    x = centred @ whitening
    logarithm = np.log(value / coupling_factor(process) / envelope(process, points.momenta))
    mean, scale = logarithm[training].mean(), logarithm[training].std()

    with new_file(path) as partial:
        _prepare_tensorflow()
        from ampnn.train.fitting import fit
        from ampnn.train.network import layer_tensors, predict

        ensemble = fit(x[training], (logarithm[training] - mean) / scale, settings, rng)
        replicas = mean + scale * predict(ensemble, x[calibration])
        if not np.isfinite(replicas).all():
            raise AmpnnError("training diverged: lower the learning rate")
        spread, floor = calibrate_errors(replicas, logarithm[calibration])
        lower, upper = domain_bounds(features[training])
        tensors: dict[str, NDArray[Any]] = {
            **layer_tensors(ensemble),
            "input.mean": input_mean,
            "input.whitening": whitening,
            "output.mean": np.array([mean]),
            "output.scale": np.array([scale]),
            "error.spread": np.array([spread]),
            "error.floor": np.array([floor]),
            "domain.lower": lower,
            "domain.upper": upper,
        }
        metadata = {
            "method": settings.method,
            "kind": "loop-induced",
            "process": process,
            "light_flavours": dataset.metadata["labels"]["light_flavours"],
            "provenance": {
                "ampnn": _core.VERSION,
                "seed": seed,
                "training": settings.model_dump(),
                "training_points": len(training),
                "dataset": {
                    key: dataset.metadata[key] for key in ("identity", "points", "origin", "labels")
                },
            },
        }
        # The accuracy is that of the file as the C++ core reads it.
        write_model(partial, tensors, metadata)
        accuracy = measure_accuracy(load(partial), points.momenta[test], value[test])
        write_model(partial, tensors, metadata | {"accuracy": accuracy})
    return accuracy
