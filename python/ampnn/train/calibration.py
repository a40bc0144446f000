"""Where a model can be trusted, and how far."""

import numpy as np

from ampnn.arrays import Floats

_ONE_SIGMA = 0.6827
_TAIL_POINTS = 10
_MAX_MARGIN = np.log(2)


def domain_bounds(features: Floats) -> tuple[Floats, Floats]:
    """The range of each feature, widened by the span of its ten outermost points.

    At a cut those points are dense, and the bound stays at the cut. In a thin tail, where fresh
    points often go a little further, it moves out by up to a factor of two in the invariant.
    """
    ordered = np.sort(features, axis=0)
    lower, upper = ordered[0], ordered[-1]
    return (
        lower - np.minimum(ordered[_TAIL_POINTS] - lower, _MAX_MARGIN),
        upper + np.minimum(upper - ordered[-1 - _TAIL_POINTS], _MAX_MARGIN),
    )


def calibrate_errors(replicas: Floats, truth: Floats) -> tuple[float, float]:
    """(a, b) for which sigma = hypot(a * spread of the replicas, b) covers 68% of these points.

    Their ratio is the one that best explains the errors, taken to have exponential tails.
    """
    error = np.abs(replicas.mean(axis=0) - truth)
    spread = replicas.std(axis=0)

    def cost(floor: float) -> float:
        sigma = np.hypot(spread, floor)
        return float(np.log(np.mean(error / sigma)) + np.mean(np.log(sigma)))

    floor = min(np.median(spread) * np.geomspace(0.03, 30, 31), key=cost)
    scale = np.quantile(error / np.hypot(spread, floor), _ONE_SIGMA)
    return float(scale), float(scale * floor)
