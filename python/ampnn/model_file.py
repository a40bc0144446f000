"""Writing model files. The C++ core reads and checks them; docs/formats.md gives the layout."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from ampnn import _core
from ampnn.arrays import Floats

_BLANK_CHECKSUM = "0" * 16

type Tensors = dict[str, NDArray[Any]]


def layer_tensors(prefix: str, kernels: list[Floats]) -> Tensors:
    """From kernels of shape (copies, inputs + 1, outputs), whose last row is the bias."""
    tensors = {}
    for index, kernel in enumerate(kernels):
        tensors[f"{prefix}layer.{index}.weight"] = kernel[:, :-1].astype(np.float32)
        tensors[f"{prefix}layer.{index}.bias"] = kernel[:, -1].astype(np.float32)
    return tensors


def model_metadata(
    method: str, activation: str, process: str, light_flavours: int, provenance: dict[str, Any]
) -> dict[str, Any]:
    return {
        "method": method,
        "kind": "loop-induced" if _core.Process(process).is_loop_induced else "virtual",
        "activation": activation,
        "process": process,
        "light_flavours": light_flavours,
        "provenance": {"ampnn": _core.VERSION, **provenance},
    }


def write_model(path: Path, tensors: Tensors, metadata: dict[str, Any]) -> None:
    # The checksum comes first, so that it is the first run of its digits in the file.
    header = {"checksum": _BLANK_CHECKSUM, "format_version": _core.MODEL_FORMAT_VERSION}
    header |= {key: value for key, value in metadata.items() if key != "checksum"}
    data = safetensors.numpy.save(
        {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()},
        metadata={"ampnn": json.dumps(header, allow_nan=False)},
    )
    path.write_bytes(data.replace(_BLANK_CHECKSUM.encode(), _core.checksum(data).encode(), 1))
