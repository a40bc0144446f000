"""The `antenna` and `naive` methods of arXiv:2302.04005."""

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.dataset import Points
from ampnn.domain import annihilation_domain
from ampnn.model_file import Tensors, layer_tensors
from ampnn.train.backend import Tensor, ops
from ampnn.train.early_stopping import Callbacks, Objective, fit_until_stopped
from ampnn.train.scaling import input_scaling
from ampnn.train.settings import AntennaTraining

_CALLBACKS = Callbacks(plateau_epochs=20, plateau_factor=0.7, least_ratio=0.9, ratio_epochs=40)


def fit_antenna(
    process: str, points: Points, settings: AntennaTraining, rng: np.random.Generator
) -> Tensors:
    assert points.mu is not None
    assert points.value is not None
    has_antennae = settings.method == "antenna"
    inputs, ratios, domain = _core.antenna_inputs(
        _core.Process(process), has_antennae, points.momenta, points.mu
    )
    input_mean, input_factor = input_scaling(inputs)
    finite = points.value / _core.DEFAULT_LOOP_FACTOR
    mean, scale = float(finite.mean()), float(finite.std())
    weight = born = np.ones(len(points))
    if has_antennae:
        if points.born is None:
            raise AmpnnError(
                "the antenna method weights its loss by the Born, which these points lack"
            )
        weight, born = np.log(points.born / points.born.min()), points.born / np.median(points.born)

    def predicted(outputs: Tensor, columns: Tensor) -> Tensor:
        return outputs[..., 0] + ops.sum(outputs[..., 1:] * columns[..., 3:], axis=-1)

    def absolute_error(outputs: Tensor, columns: Tensor) -> Tensor:
        return columns[..., 1] * ops.abs(predicted(outputs, columns) - columns[..., 0])

    def loop_error(outputs: Tensor, columns: Tensor) -> Tensor:
        """Of k times the Born. Without asinh, the most singular point would decide alone."""
        ours, exact = (
            ops.arcsinh(_core.DEFAULT_LOOP_FACTOR * (mean + scale * k) * columns[..., 2])
            for k in (predicted(outputs, columns), columns[..., 0])
        )
        return ops.square(ours - exact)

    table = np.column_stack([(finite - mean) / scale, weight, born, ratios / scale])
    monitor = loop_error if has_antennae else absolute_error
    objective = Objective(table[None], absolute_error, monitor, heads=1 + ratios.shape[1])
    x = (inputs - input_mean) * input_factor
    kernels = fit_until_stopped("train", x, objective, settings, rng, _CALLBACKS)
    return {
        "input.mean": input_mean,
        "input.factor": input_factor,
        **layer_tensors("", [kernel[0] for kernel in kernels]),
        "output.mean": np.array([mean]),
        "output.scale": np.array([scale]),
        **annihilation_domain(domain),
    }
