"""The range of each feature over a model's training points."""

import numpy as np

from ampnn.arrays import Floats

_TAIL_POINTS = 10
_TAIL_SPANS = 3
_MAX_MARGIN = np.log(4)
_ROUNDING = 1e-6
# In ln s. A beam energy may be rounded, and k-factors hardly change over this much.
_ENERGY_MARGIN = 1e-4


def domain_tensors(name: str, features: Floats) -> dict[str, Floats]:
    """Each range is widened by three times the span of its ten outermost points.

    At a cut those points are dense, and the bound stays at the cut. In a thin tail, where fresh
    points often go a little further, it moves out by up to a factor of four in the invariant.
    """
    ordered = np.sort(features, axis=0)
    spans = np.abs(ordered[[0, -1]] - ordered[[_TAIL_POINTS, -1 - _TAIL_POINTS]])
    below, above = np.clip(_TAIL_SPANS * spans, _ROUNDING, _MAX_MARGIN)
    return {f"{name}.lower": ordered[0] - below, f"{name}.upper": ordered[-1] + above}


def annihilation_domain(features: Floats) -> dict[str, Floats]:
    """Of three resolutions, which have no upper limit but 1, then ln s and perhaps the scale."""
    lower, upper = domain_tensors("domain", features).values()
    upper[:3] = _ROUNDING
    lower[3] -= _ENERGY_MARGIN
    upper[3] += _ENERGY_MARGIN
    return {"domain.lower": lower, "domain.upper": upper}
