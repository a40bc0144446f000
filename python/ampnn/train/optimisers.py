"""Adam and SOAP, as pure functions of a stack of matrices: (copies, rows, columns).

SOAP (arXiv:2409.11321) is Adam in the eigenbasis of Shampoo's preconditioner. On these networks it
reaches errors several times smaller than Adam's in the same number of steps.
"""

from typing import NamedTuple

import numpy as np

from ampnn.arrays import Floats
from ampnn.train.backend import Tensor, ops

_SOAP_DECAY = 0.98


def _average(old: Tensor, sample: Tensor, decay: float) -> Tensor:
    return old + (1 - decay) * (sample - old)


class Adam(NamedTuple):
    momentum: Tensor
    variance: Tensor

    @classmethod
    def start(cls, matrices: Tensor) -> "Adam":
        return cls(ops.zeros_like(matrices), ops.zeros_like(matrices))

    def step(
        self,
        gradient: Tensor,
        count: Tensor,
        decays: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-7,
    ) -> tuple["Adam", Tensor]:
        """The next state, and the step at a learning rate of one. Steps count from 1."""
        momentum = _average(self.momentum, gradient, decays[0])
        variance = _average(self.variance, gradient * gradient, decays[1])
        correction = ops.sqrt(1 - decays[1] ** count) / (1 - decays[0] ** count)
        return Adam(momentum, variance), -correction * momentum / (ops.sqrt(variance) + epsilon)


def _transposed(matrices: Tensor) -> Tensor:
    return ops.transpose(matrices, (0, 2, 1))


def _power_iteration(gram: Tensor, basis: Tensor) -> tuple[Tensor, Tensor]:
    """Vectors nearer the eigenvectors, by falling eigenvalue, and each one's earlier place."""
    image = gram @ basis
    order = ops.argsort(-ops.sum(basis * image, axis=1), axis=-1)
    return ops.take_along_axis(image, order[:, None, :], axis=2), order


def orthonormal(vectors: Tensor) -> Floats:
    """By LAPACK: XLA's QR decomposition is slow to run, and slower still to compile."""
    return np.linalg.qr(np.asarray(vectors)).Q


class Soap(NamedTuple):
    """Every few tens of steps, call `turned`, then `orthonormal` on its vectors, then `rebased`."""

    adam: Adam  # in the rotated basis
    left: Tensor
    right: Tensor
    left_gram: Tensor
    right_gram: Tensor

    @classmethod
    def start(cls, matrices: Tensor) -> "Soap":
        copies, *sizes = matrices.shape
        left, right = (ops.tile(ops.eye(size)[None], (copies, 1, 1)) for size in sizes)
        return cls(Adam.start(matrices), left, right, 0 * left, 0 * right)

    def _rotate(self, matrices: Tensor) -> Tensor:
        return _transposed(self.left) @ matrices @ self.right

    def _rotate_back(self, matrices: Tensor) -> Tensor:
        return self.left @ matrices @ _transposed(self.right)

    def step(self, gradient: Tensor, count: Tensor) -> tuple["Soap", Tensor]:
        adam, step = self.adam.step(self._rotate(gradient), count, (_SOAP_DECAY,) * 2, 1e-15)
        state = self._replace(
            adam=adam,
            left_gram=_average(self.left_gram, gradient @ _transposed(gradient), _SOAP_DECAY),
            right_gram=_average(self.right_gram, _transposed(gradient) @ gradient, _SOAP_DECAY),
        )
        return state, self._rotate_back(step)

    def turned(self) -> tuple["Soap", list[Tensor]]:
        left, rows = _power_iteration(self.left_gram, self.left)
        right, columns = _power_iteration(self.right_gram, self.right)
        variance = ops.take_along_axis(self.adam.variance, rows[:, :, None], axis=1)
        variance = ops.take_along_axis(variance, columns[:, None, :], axis=2)
        return self._replace(adam=self.adam._replace(variance=variance)), [left, right]

    def rebased(self, left: Tensor, right: Tensor) -> "Soap":
        state = self._replace(left=left, right=right)
        momentum = state._rotate(self._rotate_back(self.adam.momentum))
        return state._replace(adam=self.adam._replace(momentum=momentum))
