"""Ensembles as pure functions, so that one training step serves all replicas.

A layer is one kernel of shape (copies, inputs + 1, outputs). Its last row is the bias, so that the
optimiser preconditions the two together.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ampnn.arrays import Floats
from ampnn.train.backend import Tensor, ops


def _affine(kernel: Tensor, x: Tensor) -> Tensor:
    """`x` and the result lead with an axis of replicas, unless they are common to all."""
    weights, bias = kernel[:, :-1], kernel[:, -1:]
    if len(x.shape) == 3:
        return ops.matmul(x, weights) + bias
    if kernel.shape[0] == 1:
        return ops.matmul(x, weights[0]) + bias[0]
    return ops.einsum("pi,rio->rpo", x, weights) + bias


def dense_outputs(kernels: list[Tensor], x: Tensor, activation: str) -> Tensor:
    """(replicas, points, inputs) -> (replicas, points, outputs)."""
    for kernel in kernels[:-1]:
        x = getattr(ops, activation)(_affine(kernel, x))
    return _affine(kernels[-1], x)


def dense_kernels(sizes: list[int], copies: int, rng: np.random.Generator) -> list[Floats]:
    """Glorot's uniform weights and zero biases, as in Keras's own layers."""
    return [
        np.pad(rng.uniform(-1, 1, (copies, m, n)) * np.sqrt(6 / (m + n)), [(0, 0), (0, 1), (0, 0)])
        for m, n in pairwise(sizes)
    ]


@dataclass(frozen=True)
class GatedEnsemble:
    """Layers of SiLU(a) b, each of which also sees the inputs. The first `shared` are common.

    The parameters are the kernels, but for the layer at which the replicas branch off. Its copies
    have the same inputs, so they lie side by side in one matrix and share a preconditioner.
    """

    inputs: int
    widths: tuple[int, ...]
    shared: int = 0
    replicas: int = 1
    heads: int = 1
    """The outputs of each replica."""

    def starting_parameters(self, rng: np.random.Generator) -> list[Floats]:
        parameters = []
        for index, (before, units) in enumerate(pairwise([0, *self.widths, 0])):
            rows, columns = before + self.inputs, 2 * units or self.heads
            copies = self.replicas if index > self.shared else 1
            columns *= self.replicas if index == self.shared else 1
            parameters.append(rng.uniform(-1, 1, (copies, rows + 1, columns)) / np.sqrt(rows))
        return parameters

    def kernels(self, parameters: list[Tensor]) -> list[Tensor]:
        wide = parameters[self.shared]
        branch = ops.transpose(ops.reshape(wide, (wide.shape[1], self.replicas, -1)), (1, 0, 2))
        return [*parameters[: self.shared], branch, *parameters[self.shared + 1 :]]

    def outputs(self, parameters: list[Tensor], x: Tensor) -> Tensor:
        """(..., inputs) -> (replicas, ..., heads)."""
        shape, x = x.shape[:-1], ops.reshape(x, (-1, self.inputs))
        first, *others = self.kernels(parameters)
        y = _affine(first, x)
        for units, kernel in zip(self.widths, others, strict=True):
            gates, values = ops.split(y, 2, axis=-1)
            hidden = ops.silu(gates) * values
            if len(hidden.shape) == 2:
                y = _affine(kernel, ops.concatenate([hidden, x], axis=1))
            else:
                y = ops.matmul(hidden, kernel[:, :units]) + _affine(kernel[:, units:], x)
        return ops.reshape(y, (self.replicas, *shape, self.heads))
