"""Labelled virtual corrections at other scales, by their exact dependence on the scale."""

from dataclasses import replace

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.dataset import Points


def energies(momenta: Floats) -> Floats:
    """sqrt(s) at each point."""
    first, second = momenta[:, 0], momenta[:, 1]
    return np.asarray(np.sqrt(2 * (first * second) @ [1, -1, -1, -1]))


def at_scale(process: str, light_flavours: int, points: Points, factor: float = 1) -> Points:
    """The same points, with their labels at mu = factor sqrt(s)."""
    assert points.mu is not None
    assert points.value is not None
    if points.single_pole is None:
        raise AmpnnError("the points have no single poles, which take them to other scales")
    mu = factor * energies(points.momenta)
    parts = np.column_stack([points.value, points.single_pole])
    value, pole, _ = _core.shift_scale(
        _core.Process(process), light_flavours, parts, mu / points.mu
    ).T
    return replace(points, mu=mu, value=value, single_pole=pole)
