"""The state of a fit, kept now and then so that a killed one carries on to the same result."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ampnn.files import new_file
from ampnn.train.backend import tensors, tree

INTERVAL = 30  # seconds


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved_at = time.monotonic()

    def restore(self, start: Any) -> tuple[int, Any]:
        """The steps that are done, and the state after them: nested tensors like `start`."""
        if not self._path.exists():
            return 0, start
        saved = safetensors.numpy.load_file(self._path)
        steps = int(saved.pop("steps"))
        arrays = [saved[str(index)] for index in range(len(saved))]
        return steps, tensors(tree.pack_sequence_as(start, arrays))

    def offer(self, steps: int, state: Any, is_last: bool) -> None:
        if not is_last and time.monotonic() < self._saved_at + INTERVAL:
            return
        arrays = {str(i): np.ascontiguousarray(part) for i, part in enumerate(tree.flatten(state))}
        with new_file(self._path) as partial:
            partial.write_bytes(safetensors.numpy.save(arrays | {"steps": np.array(steps)}))
        self._saved_at = time.monotonic()
