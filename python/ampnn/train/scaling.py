"""Standardising the inputs of a virtual correction's networks."""

import numpy as np

from ampnn.arrays import Floats

_LEAST_SPREAD = 1e-4


def input_scaling(inputs: Floats) -> tuple[Floats, Floats]:
    """Each column's mean, and the factor that gives it unit variance.

    A column that does not vary, such as a fixed energy, gets 0: its weights are never trained.
    """
    mean, spread = inputs.mean(axis=0, dtype=np.float64), inputs.std(axis=0, dtype=np.float64)
    return mean, (spread > _LEAST_SPREAD) / np.maximum(spread, _LEAST_SPREAD)
