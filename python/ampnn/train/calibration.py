"""How far a model's values can be trusted."""

from typing import NamedTuple

import numpy as np

from ampnn import _core
from ampnn.arrays import Floats

# The error widens as a feature enters this outermost share of its training values.
_TAIL_SHARE = 0.005
# A point is outside the domain if its error is three times the largest in training, within these.
_LIMIT_MARGIN = 3
_LIMIT_RANGE = (0.1, 0.5)


class Calibration(NamedTuple):
    coverage: float
    """Of the held-out points by one sigma, before the least error adds to it."""
    least_error: float
    """At the training points' median distance, in median errors."""


LOOP_INDUCED = Calibration(0.67, 0.4)
# Remote points are singular ones, which the subtracted antennae describe well.
VIRTUAL = Calibration(0.69, 0.04)


def _coefficients(
    error: Floats, spread: Floats, learnt: Floats, coverage: float
) -> tuple[float, float]:
    """(a, b) for which sigma = hypot(a spread, b learnt) is one sigma of these errors.

    Their ratio is the one that best explains the errors, taken to have exponential tails. The
    spread always keeps a share: unlike the learnt error, it grows where there were no points.
    """

    def pulls(ratio: float) -> Floats:
        return np.asarray(error / np.hypot(spread, ratio * learnt))

    def cost(ratio: float) -> float:
        sigma, pull = np.hypot(spread, ratio * learnt), pulls(ratio)
        bounded = np.minimum(pull, 20 * np.median(pull))  # a bad label has no say
        return float(np.log(np.mean(bounded)) + np.mean(np.log(sigma)))

    ratio = min(np.median(spread / learnt) * np.geomspace(0.1, 2, 21), key=cost)
    scale = np.quantile(pulls(ratio), coverage)
    return float(scale), float(scale * ratio)


def _distance_axes(centred: Floats) -> Floats:
    """Those of Mahalanobis's distance, scaled so that its median over these points is one."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    # A direction in which the points do not vary must not blow up rounding errors.
    axes /= np.sqrt(np.maximum(variances, 1e-6 * variances[-1]))
    return np.asarray(axes / np.median(np.linalg.norm(centred @ axes, axis=1)))


def error_tensors(
    features: Floats,
    logarithms: int,
    error: Floats,
    spread: Floats,
    learnt: Floats,
    fitted: int,
    calibration: Calibration,
) -> dict[str, Floats]:
    """For the formula in docs/formats.md. All but the first `fitted` points were held out."""
    lower, upper = np.quantile(features[:fitted], [_TAIL_SHARE, 1 - _TAIL_SHARE], axis=0)
    excess = np.maximum(lower - features, features - upper).max(axis=1, initial=0)
    spread, learnt = (1 + _core.SPREAD_GROWTH * excess) * spread, (1 + excess) * learnt
    a, b = _coefficients(error[fitted:], spread[fitted:], learnt[fitted:], calibration.coverage)
    largest = np.hypot(a * spread, b * learnt)[:fitted].max()
    inputs = features[:fitted, :logarithms]
    return {
        "error.spread": np.array([a]),
        "error.floor": np.array([b]),
        "error.limit": np.clip([_LIMIT_MARGIN * largest], *_LIMIT_RANGE),
        "bulk.lower": lower,
        "bulk.upper": upper,
        "bulk.axes": _distance_axes(inputs - inputs.mean(axis=0)),
        "bulk.error": np.array([calibration.least_error * np.median(error[fitted:])]),
    }


def error_growth(residuals: Floats, reach: float) -> Floats:
    """(a, b) for which a finite part's error grows as sqrt(1 + a L + b L^2), up to |L| = reach.

    The columns are the residuals of the finite part and of the single pole, over a common error.
    """
    shifted = np.abs(residuals @ [[1, 1, 1], [-reach, 0, reach]])
    below, central, above = np.quantile(shifted, VIRTUAL.coverage, axis=0) ** 2
    b = max((above + below) / (2 * central) - 1, 0) / reach**2
    largest = 1.9 * np.sqrt(b)  # the error must not vanish at any scale
    return np.array([np.clip((above - below) / (2 * central * reach), -largest, largest), b])
