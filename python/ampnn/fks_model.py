"""The tensors of an `fks` or `naive` model, whether it was trained here or imported."""

from dataclasses import dataclass

import numpy as np

from ampnn import _core
from ampnn.arrays import Floats
from ampnn.domain import domain_tensors
from ampnn.model_file import Tensors, layer_tensors


@dataclass(frozen=True)
class Network:
    """One region's or pair's replicas. Every array leads with the axis of replicas.

    They map (momenta - input_shift) / input_scale to (value - output_shift) / output_scale, at unit
    couplings. Each component of the momenta has one shift and one scale for all legs.
    """

    kernels: list[Floats]
    input_shift: Floats
    input_scale: Floats
    output_shift: Floats
    output_scale: Floats

    def kernels_for(self, shift: Floats, scale: Floats) -> list[Floats]:
        """The same function, of inputs with another shift and scale."""
        first = self.kernels[0].astype(np.float64)
        weights, bias = first[:, :-1], first[:, -1:]
        legs = weights.shape[1] // 4
        stretch = np.tile(scale / self.input_scale, legs)
        offset = np.tile((shift - self.input_shift) / self.input_scale, legs)
        moved = [stretch[:, :, None] * weights, bias + offset[:, None] @ weights]
        return [np.concatenate(moved, axis=1), *self.kernels[1:]]


def fks_tensors(
    networks: list[Network], y_p: float | None, process: str, momenta: Floats
) -> Tensors:
    """The first network is for points that are not divergent. `momenta` span the domain."""
    legs = _core.Process(process)
    shift, scale = networks[0].input_shift[0], networks[0].input_scale[0]
    tensors: Tensors = {
        "input.shift": shift,
        "input.scale": scale,
        "output.shift": np.array([network.output_shift for network in networks]),
        "output.scale": np.array([network.output_scale for network in networks]),
        **domain_tensors("domain", _core.features(legs, momenta)[0]),
        **domain_tensors("lab_domain", _core.lab_features(legs, momenta)),
    }
    for index, network in enumerate(networks):
        tensors |= layer_tensors(f"network.{index}.", network.kernels_for(shift, scale))
    return tensors if y_p is None else tensors | {"partition.y_p": np.array([y_p])}
