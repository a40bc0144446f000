"""The `fks` and `naive` methods of arXiv:2106.09474: networks from momenta to |M|^2."""

import numpy as np

from ampnn import _core
from ampnn.arrays import Floats
from ampnn.fks_model import Network, fks_tensors
from ampnn.model_file import Tensors
from ampnn.train.backend import Tensor, ops
from ampnn.train.early_stopping import Callbacks, Objective, fit_until_stopped
from ampnn.train.samples import Sample
from ampnn.train.settings import FksTraining, MomentumTraining, NaiveTraining


def _scaling(values: Floats, kind: str) -> tuple[Floats, Floats]:
    """The shift and scale of each column."""
    if kind == "minmax":
        shift, scale = values.min(axis=0), np.ptp(values, axis=0)
    else:
        shift, scale = values.mean(axis=0), values.std(axis=0)
    return shift, np.where(scale > 0, scale, 1)


def _signed_logarithm(x: Tensor) -> Tensor:
    """ln(1 + x), continued so that a negative prediction still has a slope."""
    return ops.where(x < 0, -1.0, 1.0) * ops.log1p(ops.where(x < 0, -x, x))


def squared_error(targets: Floats, shifts: Floats, is_logarithmic: bool) -> Objective:
    """For one network for each column of `targets`, which learns that column less its shift."""

    def loss(outputs: Tensor, columns: Tensor) -> Tensor:
        pair = outputs[..., 0] + columns[..., 1], columns[..., 0]
        ours, theirs = map(_signed_logarithm, pair) if is_logarithmic else pair
        return ops.square(ours - theirs)

    return Objective(np.stack(np.broadcast_arrays(targets, shifts)).T, loss, loss)


def _fit_region(
    stage: str,
    momenta: Floats,
    values: Floats,
    settings: MomentumTraining,
    rng: np.random.Generator,
) -> list[Network]:
    """One network for each column of `values`."""
    input_scaling = _scaling(momenta.reshape(-1, 4), settings.scaling)
    x = ((momenta - input_scaling[0]) / input_scaling[1]).reshape(len(momenta), -1)
    shifts, scales = _scaling(values, settings.scaling)
    objective = squared_error(values / scales, shifts / scales, settings.loss == "msle")
    kernels = fit_until_stopped(stage, x, objective, settings, rng, Callbacks())
    return [
        Network(
            [kernel[column] for kernel in kernels],
            *(np.tile(part, (settings.replicas, 1)) for part in input_scaling),
            *(np.full(settings.replicas, part[column]) for part in (shifts, scales)),
        )
        for column in range(values.shape[1])
    ]


def fit_fks(
    process: str, sample: Sample, settings: FksTraining | NaiveTraining, rng: np.random.Generator
) -> Tensors:
    momenta, value = sample
    if isinstance(settings, NaiveTraining):
        networks = _fit_region("train", momenta, value[:, None], settings, rng)
        return fks_tensors(networks, None, process, momenta)

    legs = _core.Process(process)
    assert settings.y_p is not None
    divergent = _core.smallest_y(legs, momenta) < settings.y_p
    shares = value[divergent, None] * _core.fks_weights(legs, momenta[divergent])
    networks = [
        *_fit_region("train", momenta[~divergent], value[~divergent, None], settings, rng),
        *_fit_region("pairs", momenta[divergent], shares, settings, rng),
    ]
    return fks_tensors(networks, settings.y_p, process, momenta)
