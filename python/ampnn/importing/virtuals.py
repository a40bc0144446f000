"""The labels of an imported virtual correction, and what can be checked of them."""

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError, Process
from ampnn.arrays import Floats
from ampnn.dataset import Points
from ampnn.progress import say
from ampnn.virtuals import at_scale

# At the default coupling. The soft estimate of a single pole is typically off by 0.01.
_POLE_TOLERANCE = 0.05


def _check_poles(process: Process, flavours: int, points: Points, double: Floats | None) -> None:
    """Both are known well enough to show a wrong coupling, scale or order of the legs."""
    known = _core.shift_scale(process, flavours, np.zeros((1, 2)), np.ones(1))[0, 2]
    if double is not None and not np.allclose(double, known, rtol=1e-4):
        raise AmpnnError(
            f"the double poles are up to {max(double / known, key=lambda r: abs(r - 1)):.6g} times "
            "what the legs fix; values and poles must be over the Born and include alpha_s / 2 pi: "
            "state their coupling with --alpha-s, or correct them with --factor"
        )
    if points.single_pole is None or process.legs - process.codes.count(21) != 4:
        return
    estimates = _core.colour_orders(process, flavours, points.momenta[:1000])[3][:, 1]
    poles = at_scale(str(process), flavours, points[:1000]).single_pole
    assert poles is not None
    if (distance := np.median(np.abs(poles - estimates))) > _POLE_TOLERANCE:
        raise AmpnnError(
            f"the single poles are typically {distance:.2g} from their soft estimate: check the "
            "order of the legs, alpha_s, and that mu is in GeV and not squared"
        )


def virtual_points(
    process: Process,
    flavours: int,
    arrays: dict[str, Floats],
    alpha_s: float | Floats,
    alpha: float,
    factor: float,
) -> Points:
    """At the default couplings, from arrays that are at these."""
    if "mu" not in arrays:
        raise AmpnnError("k-factors need their scale: add 'mu' in GeV, or give it with --mu")
    ratio = _core.DEFAULT_ALPHA_S / alpha_s
    value, single, double = (
        factor * ratio * arrays[name] if name in arrays else None
        for name in ("value", "single_pole", "double_pole")
    )
    born = arrays.get("born")
    if born is not None:
        born = born * ratio**process.alpha_s_power
        born *= (_core.DEFAULT_ALPHA / alpha) ** process.alpha_power
    points = Points(arrays["momenta"], value=value, mu=arrays["mu"], single_pole=single, born=born)
    _check_poles(process, flavours, points, double)
    if single is None:
        say("without 'single_pole', nothing checks the values, and `precise` cannot learn them")
    return points
