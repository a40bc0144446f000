"""The `precise` method: an ensemble for ln(|M|^2 / envelope), and a network for its error."""

from pathlib import Path

import numpy as np

from ampnn import _core
from ampnn.arrays import Floats
from ampnn.domain import domain_tensors
from ampnn.model_file import Tensors, layer_tensors
from ampnn.providers import envelope
from ampnn.train.annealing import Fit, Loss, Schedule, error_loss, fit, robust_loss
from ampnn.train.backend import Tensor
from ampnn.train.calibration import LOOP_INDUCED, error_tensors
from ampnn.train.network import GatedEnsemble
from ampnn.train.samples import Sample
from ampnn.train.settings import PreciseTraining

_ERROR_LAYERS = (16, 16)
_ERROR_STEPS = 12_000
_ERROR_BATCH = 1024
_ERROR_RATE = 1e-2


def _standardisation(values: Floats, least_scale: float = 1e-3) -> tuple[Floats, Floats]:
    # A feature that does not vary must not blow up rounding errors.
    return values.mean(axis=0), np.maximum(values.std(axis=0), least_scale)


def central_scaling(targets: Floats, least_scale: float = 1e-3) -> tuple[Floats, Floats]:
    """The mean and scale of each column. Clipping keeps a bad label out of them."""
    central = np.clip(targets, *np.quantile(targets, [0.02, 0.98], axis=0))
    return _standardisation(central, least_scale)


def fit_values(
    x: Floats,
    targets: Floats,
    loss: Loss,
    heads: int,
    settings: PreciseTraining,
    rng: np.random.Generator,
    checkpoints: Path,
) -> Fit:
    assert settings.layers is not None
    assert settings.shared_layers is not None
    assert settings.steps is not None
    assert settings.batch is not None
    ensemble = GatedEnsemble(
        x.shape[-1], settings.layers, settings.shared_layers, settings.replicas, heads
    )
    schedule = Schedule("train", settings.steps, settings.batch, settings.learning_rate)
    return fit(ensemble, loss, x, targets, schedule, rng, checkpoints)


def fit_errors(
    x: Floats, error: Floats, settings: PreciseTraining, rng: np.random.Generator, checkpoints: Path
) -> tuple[Fit, Floats]:
    """A network that learns where the first points' errors are larger, and its value at all of x.

    Held-out points set the size later.
    """
    assert settings.steps is not None
    assert settings.batch is not None
    steps = min(_ERROR_STEPS, 1 + settings.steps // 4)
    schedule = Schedule("errors", steps, min(_ERROR_BATCH, settings.batch), _ERROR_RATE)
    network = GatedEnsemble(x.shape[1], _ERROR_LAYERS)
    relative = error / np.median(error)
    errors = fit(network, error_loss, x[: len(error)], relative, schedule, rng, checkpoints)
    return errors, np.exp(errors.predict(x)[0, :, 0])


def fit_precise(
    process: str,
    training: Sample,
    calibration: Sample,
    settings: PreciseTraining,
    rng: np.random.Generator,
    checkpoints: Path,
) -> Tensors:
    momenta, value = training + calibration
    fitted = slice(len(training.value))
    features, logarithms, bounded = _core.features(_core.Process(process), momenta)
    input_mean, input_scale = _standardisation(features[fitted, :logarithms])
    x = np.hstack([(features[:, :logarithms] - input_mean) / input_scale, bounded], dtype="f4")
    logarithm = np.log(value / envelope(process, momenta))
    mean, scale = central_scaling(logarithm[fitted, None])

    def loss(outputs: Tensor, targets: Tensor) -> Tensor:
        return robust_loss(outputs[..., 0], targets)

    targets = (logarithm[fitted] - mean) / scale
    values = fit_values(x[fitted], targets, loss, 1, settings, rng, checkpoints)
    replicas = mean + scale * values.predict(x)[..., 0]
    error, spread = np.abs(replicas.mean(axis=0) - logarithm), replicas.std(axis=0)
    errors, learnt = fit_errors(x, error[fitted], settings, rng, checkpoints)
    return {
        "input.mean": input_mean,
        "input.whitening": np.diag(1 / input_scale),
        **layer_tensors("", values.kernels()),
        "output.mean": mean,
        "output.scale": scale,
        **layer_tensors("error.", errors.kernels()),
        **error_tensors(
            features, logarithms, error, spread, learnt, len(training.value), LOOP_INDUCED
        ),
        **domain_tensors("domain", features[fitted]),
    }
