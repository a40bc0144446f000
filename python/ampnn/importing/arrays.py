"""Datasets from arrays and tables that users already have."""

import zipfile
from pathlib import Path

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError, Process
from ampnn.arrays import Floats
from ampnn.dataset import Points, label_metadata, write_dataset
from ampnn.files import new_folder
from ampnn.importing.columns import plain_name, split_table
from ampnn.importing.spot_check import spot_check
from ampnn.importing.tables import read_table
from ampnn.progress import say
from ampnn.providers import coupling_factor

_ARCHIVE_NAMES = {"momenta": "momenta", "value": "value", "values": "value", "alphas": "alpha_s"}


def _real(name: str, array: Floats) -> Floats:
    if array.dtype.kind not in "fiu":
        raise AmpnnError(f"'{name}' must hold real numbers, not {array.dtype}")
    return array.astype(np.float64)


def _load(path: Path) -> Floats | dict[str, Floats]:
    try:
        loaded = np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return _real(path.name, loaded)
        with loaded:
            known = {
                n: _ARCHIVE_NAMES[plain_name(n)] for n in loaded if plain_name(n) in _ARCHIVE_NAMES
            }
            arrays = {key: _real(name, loaded[name]) for name, key in known.items()}
            names = sorted(loaded)
    except AmpnnError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise AmpnnError(f"it cannot be read: {error}") from None
    # An array under another name may be the values, or couplings that they depend on.
    if "momenta" not in arrays or (len(names) > len(arrays) and "value" not in arrays):
        raise AmpnnError(f"expected arrays named 'momenta' and 'value', but found {names}")
    return arrays


def _read(path: Path, least_columns: int) -> tuple[Floats | dict[str, Floats], list[str]]:
    if path.suffix.lower() in (".npy", ".npz"):
        return _load(path), []
    return read_table(path, least_columns)


def _read_points(path: Path, process: Process, value_column: str | None) -> dict[str, Floats]:
    content, names = _read(path, 4 * process.legs)
    if not isinstance(content, dict) and content.ndim == 2 and len(content):
        return split_table(content, names, process, value_column)
    if value_column is not None:
        raise AmpnnError("--value-column is for a table")
    arrays = content if isinstance(content, dict) else {"momenta": content}
    momenta = arrays["momenta"]
    if momenta.shape[1:] not in [(process.legs, 4), (4 * process.legs,)] or len(momenta) == 0:
        raise AmpnnError(
            f"'momenta' has the shape {momenta.shape}, but {process} needs "
            f"(points, {process.legs}, 4)"
        )
    return arrays | split_table(momenta.reshape(len(momenta), -1), [], process, None)


def _read_values(path: Path) -> Floats:
    content = _read(path, 1)[0]
    if isinstance(content, dict):
        raise AmpnnError("--values needs an .npy file or a table with one column")
    return content


def _per_point(name: str, array: Floats, count: int) -> Floats:
    if array.shape not in [(count,), (count, 1)]:
        raise AmpnnError(f"'{name}' has the shape {array.shape}, but there are {count} points")
    array = array.ravel()
    if len(bad := np.flatnonzero(~(np.isfinite(array) & (array > 0)))):
        raise AmpnnError(f"point {bad[0]}: the {name} is {array[bad[0]]}, but it is positive")
    return array


def _at_default_couplings(
    arrays: dict[str, Floats], process: Process, alpha_s: float, alpha: float
) -> Floats:
    count = len(arrays["momenta"])
    value = _per_point("value", arrays["value"], count)
    if "alpha_s" in arrays:
        own = arrays["alpha_s"]
        own = _per_point("alpha_s", np.full(count, own.item()) if own.size == 1 else own, count)
        value = value * (alpha_s / own) ** process.alpha_s_power
    return value * (coupling_factor(str(process)) / coupling_factor(str(process), alpha_s, alpha))


def import_arrays(
    source: Path,
    process: str,
    folder: Path,
    alpha_s: float = _core.DEFAULT_ALPHA_S,
    alpha: float = _core.DEFAULT_ALPHA,
    factor: float | None = None,
    flavours: int = _core.EXACT_LIGHT_FLAVOURS,
    values: Path | None = None,
    value_column: str | None = None,
) -> None:
    """Import momenta and, if present, their values, which are at the given couplings."""
    legs = Process(process)
    legs.require_loop_induced()
    with new_folder(folder) as partial:
        try:
            arrays = _read_points(source, legs, value_column)
            _core.check_momenta(legs, arrays["momenta"])
            if values is not None:
                if "value" in arrays:
                    raise AmpnnError("it has values of its own, so --values does not apply")
                arrays["value"] = _read_values(values)
            value, labels = None, None
            if "value" in arrays:
                value = (factor or 1) * _at_default_couplings(arrays, legs, alpha_s, alpha)
                labels = label_metadata("imported", flavours)
                if _core.has_exact(legs) and flavours == _core.EXACT_LIGHT_FLAVOURS:
                    spot_check(legs, arrays["momenta"], value, factor or 1)
                elif factor is None:
                    say(
                        "no built-in amplitude can check the normalisation: the values are taken "
                        "to be averaged over initial spins and colours, with the symmetry factor, "
                        f"alpha_s = {alpha_s:g} and alpha = 1/{1 / alpha:.3f}; if they are not, "
                        "import them with --factor, --alpha-s or --alpha"
                    )
            else:
                say(f"'{source}' has no values; `ampnn label` adds them")
        except AmpnnError as error:
            raise AmpnnError(f"cannot import '{source}': {error}") from None
        points = Points(np.ascontiguousarray(arrays["momenta"]), value=value)
        write_dataset(partial, str(legs), points, {"imported": source.name}, labels)
