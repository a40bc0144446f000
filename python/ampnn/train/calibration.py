"""How far a model's values can be trusted."""

import numpy as np

from ampnn.arrays import Floats

_ONE_SIGMA = 0.6827


def calibrate_errors(error: Floats, spread: Floats, learnt: Floats) -> tuple[float, float]:
    """(a, b) for which sigma = hypot(a spread, b learnt) covers 68% of these errors.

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
    scale = np.quantile(pulls(ratio), _ONE_SIGMA)
    return float(scale), float(scale * ratio)
