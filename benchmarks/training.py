"""Training, against the paper's `fks` ensemble with plain keras.Model.fit."""

import time
from pathlib import Path

import numpy as np

import ampnn
from ampnn import _core
from ampnn.arrays import Floats
from ampnn.dataset import Dataset
from ampnn.train.backend import keras
from ampnn.train.samples import split
from ampnn.train.settings import FksTraining
from benchmarks.measure import Bench, Usage

_POINTS = 30_000


def _fit_network(momenta: Floats, values: Floats, settings: FksTraining) -> None:
    components = momenta.reshape(-1, 4)
    x = ((momenta - components.mean(axis=0)) / components.std(axis=0)).reshape(len(momenta), -1)
    hidden = [keras.layers.Dense(units, settings.activation) for units in settings.layers]
    network = keras.Sequential([*hidden, keras.layers.Dense(1)])
    network.compile(keras.optimizers.Adam(settings.learning_rate), "mse")
    network.fit(
        x,
        (values - values.mean()) / values.std(),
        batch_size=settings.batch,
        epochs=settings.epochs,
        validation_split=0.2,
        callbacks=[keras.callbacks.EarlyStopping(patience=settings.patience)],
        verbose=0,
    )


def _plain_replica_seconds(folder: Path, settings: FksTraining) -> float:
    dataset = Dataset(folder)
    points, process = split(dataset, 1)[0], _core.Process(dataset.process)
    divergent = _core.smallest_y(process, points.momenta) < settings.y_p
    shares = points.value[divergent, None] * _core.fks_weights(process, points.momenta[divergent])
    keras.utils.set_random_seed(1)
    start = time.perf_counter()
    _fit_network(points.momenta[~divergent], points.value[~divergent], settings)
    for share in shares.T:
        _fit_network(points.momenta[divergent], share, settings)
    return time.perf_counter() - start


def _train(bench: Bench, dataset: Path, *options: object) -> tuple[Usage, ampnn.Model]:
    usage = bench.ampnn("train", dataset, *options, "-o", "trained.ampnn")
    return usage, ampnn.load(bench.folder / "trained.ampnn")


def _median_error(model: ampnn.Model) -> float:
    """On the test points, which are the same for every method."""
    return model.metadata["accuracy"]["median_error"]


def run(bench: Bench) -> None:
    dataset = bench.labelled(_POINTS)
    usage, fks = _train(bench, dataset, "--method", "fks")
    settings = FksTraining(**fks.metadata["provenance"]["training"])
    plain = settings.replicas * _plain_replica_seconds(dataset, settings)
    title = f"fks, 20 replicas, median error {_median_error(fks):.2g}"
    bench.row(title, usage.seconds, "s", plain)
    for steps in 50 * 2 ** np.arange(10):
        usage, model = _train(bench, dataset, "--steps", steps)
        if _median_error(model) <= _median_error(fks):
            break
    title = f"precise, {steps} steps, median error {_median_error(model):.2g}"
    bench.row(title, usage.seconds, "s", plain)
    usage, model = _train(bench, dataset)
    title = f"precise, by default, median error {_median_error(model):.2g}"
    bench.row(title, usage.seconds, "s", plain)
