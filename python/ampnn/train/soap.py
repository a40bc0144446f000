"""SOAP (arXiv:2409.11321): Adam in the eigenbasis of Shampoo's preconditioner.

On these networks it reaches errors several times smaller than Adam's in the same number of steps.
"""

from typing import Any

import keras
import tensorflow as tf


class _State:
    """For one stack of matrices. Both moments are kept in the rotated basis."""

    def __init__(self, shape: tuple[int, int, int]) -> None:
        copies, rows, columns = shape
        self.momentum = tf.Variable(tf.zeros(shape))
        self.variance = tf.Variable(tf.zeros(shape))
        self.left = tf.Variable(tf.eye(rows, batch_shape=[copies]))
        self.right = tf.Variable(tf.eye(columns, batch_shape=[copies]))
        self.left_gram = tf.Variable(tf.zeros_like(self.left))
        self.right_gram = tf.Variable(tf.zeros_like(self.right))

    def rotate(self, matrix: Any) -> Any:
        return tf.matmul(self.left, matrix, transpose_a=True) @ self.right

    def rotate_back(self, matrix: Any) -> Any:
        return tf.matmul(self.left @ matrix, self.right, transpose_b=True)


class Soap(keras.optimizers.Optimizer):  # type: ignore[misc]
    """For variables of shape (copies, rows, columns). Call `refresh` every few tens of steps."""

    def __init__(self, learning_rate: Any, beta_1: float = 0.98, beta_2: float = 0.98) -> None:
        super().__init__(learning_rate=learning_rate)
        self.beta_1, self.beta_2 = beta_1, beta_2

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self._states = [_State(tuple(variable.shape)) for variable in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        state = self._states[self._get_variable_index(variable)]
        rotated = state.rotate(gradient)
        for average, sample, beta in [
            (state.momentum, rotated, self.beta_1),
            (state.variance, rotated**2, self.beta_2),
            (state.left_gram, tf.matmul(gradient, gradient, transpose_b=True), self.beta_2),
            (state.right_gram, tf.matmul(gradient, gradient, transpose_a=True), self.beta_2),
        ]:
            average.assign_add((1 - beta) * (sample - average))
        step = tf.cast(self.iterations + 1, tf.float32)
        rate = learning_rate * tf.sqrt(1 - self.beta_2**step) / (1 - self.beta_1**step)
        direction = state.momentum / (tf.sqrt(state.variance) + 1e-15)
        self.assign_sub(variable, rate * state.rotate_back(direction))

    def refresh(self) -> None:
        """Move the bases one power iteration towards the eigenvectors."""
        for state in self._states:
            momentum = state.rotate_back(state.momentum)
            for basis, gram, axis in [
                (state.left, state.left_gram, 1),
                (state.right, state.right_gram, 2),
            ]:
                image = gram @ basis
                order = tf.argsort(-tf.reduce_sum(basis * image, axis=1))
                state.variance.assign(tf.gather(state.variance, order, axis=axis, batch_dims=1))
                image = tf.gather(image, order, axis=2, batch_dims=1)
                # Squares of tiny gradients would underflow inside the QR decomposition.
                image /= tf.reduce_max(tf.abs(image), axis=1, keepdims=True) + 1e-30
                basis.assign(tf.linalg.qr(image)[0])
            state.momentum.assign(state.rotate(momentum))
