"""The `precise` method: an ensemble for ln(|M|^2 / envelope), and a network for its error."""

import numpy as np

from ampnn import _core
from ampnn.arrays import Floats
from ampnn.domain import domain_tensors
from ampnn.model_file import Tensors, layer_tensors
from ampnn.providers import envelope
from ampnn.train.annealing import Schedule, error_loss, fit, robust_loss
from ampnn.train.calibration import error_tensors
from ampnn.train.network import GatedEnsemble
from ampnn.train.samples import Sample
from ampnn.train.settings import PreciseTraining

_ERROR_LAYERS = (16, 16)
_ERROR_STEPS = 12_000
_ERROR_BATCH = 1024
_ERROR_RATE = 1e-2


def _standardisation(values: Floats) -> tuple[Floats, Floats]:
    # A feature that does not vary must not blow up rounding errors.
    return values.mean(axis=0), np.maximum(values.std(axis=0), 1e-3)


def fit_precise(
    process: str,
    training: Sample,
    calibration: Sample,
    settings: PreciseTraining,
    rng: np.random.Generator,
) -> Tensors:
    momenta, value = training + calibration
    fitted = slice(len(training.value))
    features, logarithms, bounded = _core.features(_core.Process(process), momenta)
    input_mean, input_scale = _standardisation(features[fitted, :logarithms])
    x = np.hstack([(features[:, :logarithms] - input_mean) / input_scale, bounded], dtype="f4")
    logarithm = np.log(value / envelope(process, momenta))
    # The quantiles keep a bad label out of the scale.
    central = np.clip(logarithm[fitted], *np.quantile(logarithm[fitted], [0.02, 0.98]))
    mean, scale = _standardisation(central[:, None])

    assert settings.layers is not None
    assert settings.steps is not None
    assert settings.shared_layers is not None
    ensemble = GatedEnsemble(x.shape[1], settings.layers, settings.shared_layers, settings.replicas)
    schedule = Schedule("train", settings.steps, settings.batch, settings.learning_rate)
    values = fit(
        ensemble, robust_loss, x[fitted], (logarithm[fitted] - mean) / scale, schedule, rng
    )
    replicas = mean + scale * values.predict(x)
    error, spread = np.abs(replicas.mean(axis=0) - logarithm), replicas.std(axis=0)

    # The error network learns where the fit is worse than usual. Held-out points set the size.
    steps = min(_ERROR_STEPS, 1 + settings.steps // 4)
    schedule = Schedule("errors", steps, min(_ERROR_BATCH, settings.batch), _ERROR_RATE)
    relative = error[fitted] / np.median(error[fitted])
    network = GatedEnsemble(x.shape[1], _ERROR_LAYERS)
    errors = fit(network, error_loss, x[fitted], relative, schedule, rng)
    learnt = np.exp(errors.predict(x)[0])
    return {
        "input.mean": input_mean,
        "input.whitening": np.diag(1 / input_scale),
        **layer_tensors("", values.kernels()),
        "output.mean": mean,
        "output.scale": scale,
        **layer_tensors("error.", errors.kernels()),
        **error_tensors(features, logarithms, error, spread, learnt, len(training.value)),
        **domain_tensors("domain", features[fitted]),
    }
