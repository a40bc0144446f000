"""Which of a dataset's points train a model, which calibrate it and which test it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.dataset import Dataset, Points
from ampnn.providers import coupling_factor

MIN_POINTS = 200
_MAX_HELD_OUT = 5000
# The middle of the paper's range, 2 to 8%.
_DIVERGENT_SHARE = 0.05
_MIN_REGION_POINTS = 5


@dataclass(frozen=True)
class Sample:
    momenta: Floats
    value: Floats
    """At unit couplings."""

    @classmethod
    def of(cls, process: str, points: Points) -> "Sample":
        assert points.value is not None
        return cls(points.momenta, points.value / coupling_factor(process))

    def __iter__(self) -> Iterator[Floats]:
        return iter((self.momenta, self.value))

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(*map(np.concatenate, zip(self, other, strict=True)))


def _identities(process: str, momenta: Floats) -> Floats:
    """Rows that are equal for copies of a point. A virtual's features are in single precision."""
    legs = _core.Process(process)
    if legs.is_loop_induced:
        return _core.features(legs, momenta)[0].round(8)
    return _core.colour_orders(legs, _core.EXACT_LIGHT_FLAVOURS, momenta)[0][:, 0].round(4)


def split(dataset: Dataset, seed: int) -> tuple[Points, Points, Points]:
    """Points for training, calibration and testing. Every method gets the same ones.

    A point that is repeated, also in another frame or leg order, is used once: a copy among the
    test points would flatter the accuracy.
    """
    points = dataset.labelled()[0]
    distinct = np.sort(
        np.unique(_identities(dataset.process, points.momenta), axis=0, return_index=True)[1]
    )
    rows = np.random.default_rng([seed, 1]).permutation(distinct)
    if len(rows) < MIN_POINTS:
        raise AmpnnError(f"training needs {MIN_POINTS} distinct points, but there are {len(rows)}")
    held_out = min(len(rows) // 20, _MAX_HELD_OUT)
    calibration, test, training = np.split(rows, [held_out, 2 * held_out])
    return points[training], points[calibration], points[test]


def partition_cut(process: str, momenta: Floats, stated: float | None) -> float:
    """The y_p of `fks`, which must leave points for the networks on both of its sides."""
    y = _core.smallest_y(_core.Process(process), momenta)
    y_p = stated or float(f"{np.quantile(y, _DIVERGENT_SHARE):.3g}")
    divergent = np.sum(y < y_p)
    if min(divergent, len(y) - divergent) < _MIN_REGION_POINTS:
        raise AmpnnError(
            f"y_p = {y_p:g} makes {divergent} of {len(y)} points divergent, and each region "
            f"needs {_MIN_REGION_POINTS}; leave y_p out to have it chosen"
        )
    return y_p
