"""Datasets from arrays that users already have."""

import zipfile
from pathlib import Path

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.dataset import Points, label_metadata, write_dataset
from ampnn.files import new_folder
from ampnn.providers import coupling_factor, exact

_SPOT_CHECKS = 9
_SPOT_TOLERANCE = 1e-3


def _read_arrays(path: Path) -> dict[str, Floats]:
    if path.exists() and not zipfile.is_zipfile(path):
        raise AmpnnError("it is not an .npz file")
    try:
        with np.load(path, allow_pickle=False) as archive:
            names = {name.lower(): name for name in archive.files}
            arrays = {key: archive[names[key]] for key in ("momenta", "value") if key in names}
    except (ValueError, zipfile.BadZipFile) as error:
        raise AmpnnError(f"it cannot be read: {error}") from None
    others = sorted(names.keys() - arrays.keys())
    # An array under another name may be the values, or couplings that they depend on.
    if "momenta" not in arrays or (others and "value" not in arrays):
        raise AmpnnError(f"expected arrays named 'momenta' and 'value', but found {sorted(names)}")
    for name, array in arrays.items():
        if array.dtype.kind not in "fiu":
            raise AmpnnError(f"'{name}' must hold real numbers, not {array.dtype}")
    return {name: array.astype(np.float64) for name, array in arrays.items()}


def _checked_values(value: Floats, count: int) -> Floats:
    if value.shape not in [(count,), (count, 1)]:
        raise AmpnnError(f"'value' has the shape {value.shape}, but there are {count} points")
    value = value.ravel()
    if len(bad := np.flatnonzero(~(np.isfinite(value) & (value > 0)))):
        raise AmpnnError(f"point {bad[0]}: the value is {value[bad[0]]}, but |M|^2 is positive")
    return value


def _spot_check(process: str, momenta: Floats, value: Floats) -> None:
    """A wrong factor in the labels would pass silently into every prediction."""
    rows = np.unique(np.linspace(0, len(value) - 1, _SPOT_CHECKS).astype(int))
    ratio = value[rows] / exact(process)(momenta[rows]).value
    typical = np.median(ratio)
    # Two thirds must agree, which leaves room for a few unstable labels.
    if np.quantile(np.abs(ratio / typical - 1), 2 / 3) > _SPOT_TOLERANCE:
        raise AmpnnError(
            f"the values are {ratio.min():.4g} to {ratio.max():.4g} times the built-in amplitude; "
            "check the order of the legs, that alpha_s is fixed and that the loop has no top quark"
        )
    if abs(typical - 1) > _SPOT_TOLERANCE:
        raise AmpnnError(
            f"the values are {typical:.6g} times the built-in amplitude; state their couplings "
            "with --alpha-s and --alpha, or correct their normalisation with --factor"
        )


def import_arrays(
    source: Path,
    process: str,
    folder: Path,
    alpha_s: float = _core.DEFAULT_ALPHA_S,
    alpha: float = _core.DEFAULT_ALPHA,
    factor: float = 1,
    flavours: int = _core.EXACT_LIGHT_FLAVOURS,
) -> None:
    """Import `momenta` and, if present, `value`, which is at the given couplings."""
    legs = _core.Process(process)
    with new_folder(folder) as partial:
        try:
            arrays = _read_arrays(source)
            momenta, value, labels = arrays["momenta"], arrays.get("value"), None
            if momenta.shape[1:] != (legs.legs, 4) or len(momenta) == 0:
                raise AmpnnError(
                    f"'momenta' has the shape {momenta.shape}, but {legs} needs "
                    f"(points, {legs.legs}, 4)"
                )
            _core.check_momenta(legs, momenta)
            if value is not None:
                factor *= coupling_factor(process) / coupling_factor(process, alpha_s, alpha)
                value = factor * _checked_values(value, len(momenta))
                if _core.has_exact(legs) and flavours == _core.EXACT_LIGHT_FLAVOURS:
                    _spot_check(process, momenta, value)
                labels = label_metadata("imported", flavours)
        except AmpnnError as error:
            raise AmpnnError(f"cannot import '{source}': {error}") from None
        points = Points(momenta, value=value)
        write_dataset(partial, str(legs), points, {"imported": source.name}, labels)
