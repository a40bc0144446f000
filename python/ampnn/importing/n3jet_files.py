"""Reading the text files of an n3jet_diphoton ensemble.

Its folder holds one numbered folder for each replica. In that lie the two files of a naive network,
or the folders cut_Y and pair_Y_K with two files each.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.fks_model import Network

_WEIGHTS, _SCALING = "model.nnet", "dataset_metadata.dat"
_MAX_FILE_BYTES = 64 << 20


class _Replica(NamedTuple):
    kernels: list[Floats]
    activation: str
    scaling: Floats
    """The means of E, px, py and pz, their standard deviations, and then those of the output."""


def _text(path: Path) -> str:
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise AmpnnError(f"'{path}' is larger than {_MAX_FILE_BYTES >> 20} MiB")
    return path.read_text("utf-8-sig", "replace").lower()


def _numbers(text: str, path: Path) -> Floats:
    try:
        numbers = np.array(re.sub(r"[\[\],]", " ", text).split(), dtype=np.float64)
    except ValueError as error:
        raise AmpnnError(f"'{path}': {error}") from None
    if not np.isfinite(numbers).all():
        raise AmpnnError(f"'{path}' holds NaN or infinity")
    return numbers


def _read_layers(path: Path, inputs: int) -> tuple[list[Floats], str]:
    _, *parts = re.split(r"layer\s+\d+\s+(\w+)", _text(path))
    kernels, activations = [], []
    for kind, body in zip(parts[::2], parts[1::2], strict=True):
        if kind == "dense":
            numbers = _numbers(body, path)
            if len(numbers) < 3 or len(numbers) != 2 + (numbers[0] + 1) * numbers[1]:
                raise AmpnnError(f"'{path}': a layer's size does not match its numbers")
            if numbers[0] != inputs:
                raise AmpnnError(f"'{path}': a layer has {numbers[0]:g} inputs, not {inputs}")
            kernels.append(numbers[2:].reshape(inputs + 1, -1))
            activations.append("linear")
            inputs = kernels[-1].shape[1]
        elif kind == "activation" and activations[-1:] == ["linear"]:
            activations[-1] = body.strip()
        else:
            raise AmpnnError(f"'{path}' has an unexpected {kind} layer")
    hidden = set(activations[:-1])
    if hidden not in ({"tanh"}, {"relu"}) or activations[-1] != "linear" or inputs != 1:
        raise AmpnnError(f"'{path}' needs tanh or relu layers, and then one linear output")
    return kernels, hidden.pop()


def _read_replica(folder: Path, legs: int) -> _Replica:
    scaling = _numbers(_text(folder / _SCALING), folder / _SCALING)
    if len(scaling) != 10 or (scaling[[4, 5, 6, 7, 9]] <= 0).any():
        raise AmpnnError(f"'{folder / _SCALING}' needs five means and five standard deviations")
    return _Replica(*_read_layers(folder / _WEIGHTS, 4 * legs), scaling)


def _network_folders(replica: Path, legs: int) -> list[Path]:
    if (replica / _WEIGHTS).exists():
        return [replica]
    cuts, pairs = sorted(replica.glob("cut_*")), sorted(replica.glob("pair_*"))
    expected = legs * (legs - 1) // 2 - 1
    if len(cuts) != 1 or len(pairs) != expected:
        raise AmpnnError(
            f"'{replica}' has {len(cuts)} cut and {len(pairs)} pair folders, but {legs} legs "
            f"need 1 and {expected}"
        )
    return cuts + pairs  # only the pairs' sum matters, not their order


def read_ensemble(folder: Path, legs: int, factor: float) -> tuple[list[Network], str]:
    """The networks, with their outputs times `factor`, and their activation."""
    numbered = [path for path in folder.iterdir() if path.name.isdecimal() and path.is_dir()]
    if len(numbered) < 2:
        raise AmpnnError("expected a folder for each replica, named 0, 1 and so on")
    replicas = [
        [_read_replica(path, legs) for path in _network_folders(replica, legs)]
        for replica in sorted(numbered, key=lambda path: int(path.name))
    ]
    layouts = {
        tuple((each.activation, *(kernel.shape for kernel in each.kernels)) for each in replica)
        for replica in replicas
    }
    if len(layouts) > 1 or len({each.activation for each in replicas[0]}) > 1:
        raise AmpnnError("its replicas differ in their layers")
    networks = []
    for copies in zip(*replicas, strict=True):
        kernels = [np.array(layer) for layer in zip(*(c.kernels for c in copies), strict=True)]
        scaling = np.array([copy.scaling for copy in copies])
        networks.append(
            Network(kernels, scaling[:, :4], scaling[:, 4:8], *(factor * scaling[:, 8:].T))
        )
    return networks, replicas[0][0].activation
