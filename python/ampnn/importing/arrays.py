"""Datasets from arrays and tables that users already have."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError, Process
from ampnn.arrays import Floats
from ampnn.dataset import Points, label_metadata, write_dataset
from ampnn.files import new_folder
from ampnn.importing.columns import plain_name, quantity_names, split_table
from ampnn.importing.spot_check import spot_check
from ampnn.importing.tables import read_table
from ampnn.importing.virtuals import virtual_points
from ampnn.progress import say
from ampnn.providers import coupling_factor

_ARCHIVE_NAMES = {"momenta": "momenta", "value": "value", "values": "value"}
_MAX_SOURCE_BYTES = 32 << 30


def _real(name: str, array: Floats) -> Floats:
    if array.dtype.kind not in "fiu":
        raise AmpnnError(f"'{name}' must hold real numbers, not {array.dtype}")
    return np.array(array, np.float64)


def _check_size(size: int) -> None:
    if size > _MAX_SOURCE_BYTES:
        raise AmpnnError(f"it is past the limit of {_MAX_SOURCE_BYTES >> 30} GiB, unpacked")


def _load(path: Path, quantities: dict[str, str]) -> Floats | dict[str, Floats]:
    try:
        # Mapping a file checks the shape that it states against its size.
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return _real(path.name, loaded)
        with loaded:
            _check_size(sum(member.file_size for member in loaded.zip.infolist()))
            keys = _ARCHIVE_NAMES | quantities
            known = {name: keys[plain_name(name)] for name in loaded if plain_name(name) in keys}
            arrays = {key: _real(name, loaded[name]) for name, key in known.items()}
            names = sorted(loaded)
    except AmpnnError:
        raise
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise AmpnnError(f"it cannot be read: {error}") from None
    # An array under another name may be the values, or couplings that they depend on.
    if "momenta" not in arrays or (len(names) > len(arrays) and "value" not in arrays):
        raise AmpnnError(f"expected arrays named 'momenta' and 'value', but found {names}")
    return arrays


def _read(
    path: Path, least_columns: int, quantities: dict[str, str]
) -> tuple[Floats | dict[str, Floats], list[str]]:
    _check_size(path.stat().st_size)
    if path.suffix.lower() in (".npy", ".npz"):
        return _load(path, quantities), []
    return read_table(path, least_columns)


def _read_points(path: Path, process: Process, value_column: str | None) -> dict[str, Floats]:
    content, names = _read(path, 4 * process.legs, quantity_names(process))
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
    content = _read(path, 1, {})[0]
    if isinstance(content, dict):
        raise AmpnnError("--values needs an .npy file or a table with one column")
    return content


def _per_point(name: str, array: Floats, count: int, is_signed: bool) -> Floats:
    if array.size == 1 and name in ("alpha_s", "mu"):
        array = np.full(count, array.item())
    if array.shape not in [(count,), (count, 1)]:
        raise AmpnnError(f"'{name}' has the shape {array.shape}, but there are {count} points")
    array = array.ravel()
    if len(bad := np.flatnonzero(~(np.isfinite(array) & (is_signed | (array > 0))))):
        wanted = "finite" if is_signed else "positive"
        raise AmpnnError(f"point {bad[0]}: the {name} is {array[bad[0]]}, but it is {wanted}")
    return array


def _checked(arrays: dict[str, Floats], process: Process) -> dict[str, Floats]:
    momenta = np.ascontiguousarray(arrays["momenta"])
    _core.check_momenta(process, momenta)
    signed = () if process.is_loop_induced else ("value", "single_pole", "double_pole")
    return {"momenta": momenta} | {
        name: _per_point(name, array, len(momenta), name in signed)
        for name, array in arrays.items()
        if name != "momenta"
    }


def _loop_induced_points(
    process: Process,
    flavours: int,
    arrays: dict[str, Floats],
    alpha_s: float,
    alpha: float,
    factor: float | None,
) -> Points:
    """At the default couplings."""
    value = arrays["value"] * (alpha_s / arrays.get("alpha_s", alpha_s)) ** process.alpha_s_power
    value *= coupling_factor(str(process)) / coupling_factor(str(process), alpha_s, alpha)
    value *= factor or 1
    if _core.has_exact(process) and flavours == _core.EXACT_LIGHT_FLAVOURS:
        spot_check(process, arrays["momenta"], value, factor or 1)
    elif factor is None:
        say(
            "no built-in amplitude can check the normalisation: the values are taken to be "
            "averaged over initial spins and colours, with the symmetry factor, "
            f"alpha_s = {alpha_s:g} and alpha = 1/{1 / alpha:.3f}; if they are not, import them "
            "with --factor, --alpha-s or --alpha"
        )
    return Points(arrays["momenta"], value=value)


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
    mu: float | None = None,
) -> None:
    """Import momenta and, if present, their values, which are at the given couplings."""
    legs = Process(process)
    legs.require_learnable()
    with new_folder(folder) as partial:
        try:
            arrays = _read_points(source, legs, value_column)
            if values is not None:
                if "value" in arrays:
                    raise AmpnnError("it has values of its own, so --values does not apply")
                arrays["value"] = _read_values(values)
            if mu is not None:
                if "mu" in arrays or legs.is_loop_induced:
                    raise AmpnnError("--mu is for k-factors that have no scales of their own")
                arrays["mu"] = np.array(mu)
            arrays = _checked(arrays, legs)
            if "value" not in arrays:
                say(f"'{source}' has no values; `ampnn label` adds them")
                points = Points(arrays["momenta"], mu=arrays.get("mu"))
            elif legs.is_loop_induced:
                points = _loop_induced_points(legs, flavours, arrays, alpha_s, alpha, factor)
            else:
                couplings = arrays.get("alpha_s", alpha_s), alpha
                points = virtual_points(legs, flavours, arrays, *couplings, factor or 1)
        except AmpnnError as error:
            raise AmpnnError(f"cannot import '{source}': {error}") from None
        labels = None if points.value is None else label_metadata("imported", flavours)
        write_dataset(partial, str(legs), points, {"imported": source.name}, labels)
