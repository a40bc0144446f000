"""The `precise` method for a virtual correction: its finite part and single pole at sqrt(s).

Values here are at the default coupling. The model's outputs are in units of alpha_s / 2 pi.
"""

from pathlib import Path

import numpy as np

from ampnn import _core
from ampnn.arrays import Floats
from ampnn.dataset import Points, concatenate
from ampnn.domain import annihilation_domain
from ampnn.model_file import Tensors, layer_tensors
from ampnn.train.annealing import robust_loss
from ampnn.train.backend import Tensor, ops
from ampnn.train.calibration import VIRTUAL, error_growth, error_tensors
from ampnn.train.precise import central_scaling, fit_errors, fit_values
from ampnn.train.scaling import input_scaling
from ampnn.train.settings import PreciseTraining
from ampnn.virtuals import at_scale

# The pole's error reaches the finite part with this logarithm, at 8 sqrt(s).
_REACH = np.log(64)


def fit_precise_virtual(
    process: str,
    flavours: int,
    training: Points,
    calibration: Points,
    settings: PreciseTraining,
    rng: np.random.Generator,
    checkpoints: Path,
) -> Tensors:
    legs, fitted = _core.Process(process), slice(len(training))
    points = at_scale(process, flavours, concatenate([training, calibration]))
    x, logarithms, shares, estimates = _core.colour_orders(legs, flavours, points.momenta)
    features: Floats = x[:, 0, :logarithms].astype(np.float64)
    input_mean, input_factor = input_scaling(x[fitted, :, :logarithms].reshape(-1, logarithms))
    x[..., :logarithms] = (x[..., :logarithms] - input_mean) * input_factor
    rest = np.column_stack([points.value, points.single_pole]) - estimates  # type: ignore[list-item]
    # Up to three partons, the estimate of the pole is exact and leaves nothing to learn.
    mean, scale = central_scaling(rest[fitted], least_scale=1e-12)
    weights = [1, float(_REACH * scale[1] / scale[0])]

    def loss(outputs: Tensor, targets: Tensor) -> Tensor:
        sums = ops.sum(outputs * targets[:, 2:, None], axis=2)
        return sum(w * robust_loss(sums[..., k], targets[:, k]) for k, w in enumerate(weights))

    targets = np.hstack([(rest - mean) / scale, shares])
    values = fit_values(x[fitted], targets[fitted], loss, 2, settings, rng, checkpoints)
    replicas = mean + scale * np.einsum("rpoh,po->rph", values.predict(x), shares)
    residuals = replicas.mean(axis=0) - rest
    error, spread = np.abs(residuals[:, 0]), replicas[..., 0].std(axis=0)
    errors, learnt = fit_errors(x[:, 0], error[fitted], settings, rng, checkpoints)
    return {
        "input.mean": input_mean,
        "input.factor": input_factor,
        **layer_tensors("", values.kernels()),
        "output.mean": mean / _core.DEFAULT_LOOP_FACTOR,
        "output.scale": scale / _core.DEFAULT_LOOP_FACTOR,
        **layer_tensors("error.", errors.kernels()),
        **error_tensors(features, logarithms, error, spread, learnt, len(training), VIRTUAL),
        "error.growth": error_growth((residuals / learnt[:, None])[len(training) :], _REACH),
        "bulk.mean": features[fitted].mean(axis=0),
        **annihilation_domain(_core.annihilation_features(legs, training.momenta)),
    }
