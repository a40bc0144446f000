"""An ensemble as one Keras model, so that a training step serves all replicas at once."""

from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from ampnn.arrays import Floats


class ReplicaDense(keras.layers.Layer):  # type: ignore[misc]
    """A dense layer with several independent copies: (copies or 1, points, inputs) -> outputs.

    The bias is the kernel's last row, so that the optimiser preconditions the two together.
    """

    def __init__(self, copies: int, units: int, activate: bool, rng: np.random.Generator) -> None:
        super().__init__()
        self.copies, self.units, self.activate, self.rng = copies, units, activate, rng

    def build(self, input_shape: tuple[int, ...]) -> None:
        inputs = input_shape[-1]
        start = self.rng.uniform(-1, 1, (self.copies, inputs + 1, self.units)) / np.sqrt(inputs)
        self.kernel = self.add_weight(shape=start.shape, initializer="zeros")
        self.kernel.assign(start)

    def call(self, x: Any) -> Any:
        y = ops.matmul(x, self.kernel[:, :-1]) + self.kernel[:, -1:]
        return ops.silu(y) if self.activate else y


def build_ensemble(
    inputs: int, widths: tuple[int, ...], shared: int, replicas: int, rng: np.random.Generator
) -> keras.Model:
    """Maps (1, points, inputs) to (replicas, points, 1). The first `shared` layers are common."""
    layers = [
        ReplicaDense(1 if index < shared else replicas, units, index < len(widths), rng)
        for index, units in enumerate([*widths, 1])
    ]
    return keras.Sequential([keras.Input(batch_shape=(1, None, inputs)), *layers])


def predict(ensemble: keras.Model, inputs: Floats) -> Floats:
    """(points, inputs) -> (replicas, points)."""
    return np.asarray(ensemble(inputs[None].astype(np.float32)), dtype=np.float64)[..., 0]


def layer_tensors(ensemble: keras.Model) -> dict[str, NDArray[np.float32]]:
    """The weights, by their names in a model file."""
    tensors = {}
    for index, layer in enumerate(ensemble.layers):
        kernel = layer.kernel.numpy()
        tensors[f"layer.{index}.weight"] = kernel[:, :-1]
        tensors[f"layer.{index}.bias"] = kernel[:, -1]
    return tensors
