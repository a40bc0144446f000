"""Writing model files. The C++ core reads and checks them; docs/formats.md gives the layout."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from ampnn import _core

_BLANK_CHECKSUM = "0" * 16


def write_model(path: Path, tensors: dict[str, NDArray[Any]], metadata: dict[str, Any]) -> None:
    # The checksum comes first, so that it is the first run of its digits in the file.
    header = {"checksum": _BLANK_CHECKSUM, "format_version": _core.MODEL_FORMAT_VERSION}
    header |= {key: value for key, value in metadata.items() if key != "checksum"}
    data = safetensors.numpy.save(
        {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()},
        metadata={"ampnn": json.dumps(header, allow_nan=False)},
    )
    path.write_bytes(data.replace(_BLANK_CHECKSUM.encode(), _core.checksum(data).encode(), 1))
