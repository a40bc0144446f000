"""Sherpa's HepMC2 output, compressed and with its exact weights named."""

import gzip
from pathlib import Path

import numpy as np

from ampnn.arrays import Floats
from ampnn.histograms import DIFFERENCE_WEIGHT, EXACT_WEIGHT

_HOOK_WEIGHT = b'"UserHook"'
# Of an E line: the count of random states, which Sherpa leaves at zero, and then that of weights.
_WEIGHT_COUNT_FIELD = 12


def finish_event_file(source: Path, target: Path) -> Floats:
    """Returns surrogate / exact for each event that has an exact weight.

    The difference of the two becomes a weight too. YODA keeps seven digits and no covariances, so
    only its own histograms can give the ratio's precise value and its paired error.
    """
    ratios = []
    with source.open("rb") as lines, target.open("wb") as raw:
        # The time stamp would make equal runs differ.
        with gzip.GzipFile(fileobj=raw, mode="wb", compresslevel=1, mtime=0) as output:
            for line in lines:
                if not line.startswith(b"E "):
                    output.write(line)
                    continue
                event, names = line.split(), next(lines).split()
                if _HOOK_WEIGHT in names:
                    hook = names.index(_HOOK_WEIGHT)
                    first = _WEIGHT_COUNT_FIELD - 1
                    surrogate = float(event[first + names.index(b'"Weight"')])
                    exact = float(event[first + hook])
                    ratios.append(surrogate / exact)
                    names[hook] = f'"{EXACT_WEIGHT}"'.encode()
                    names.append(f'"{DIFFERENCE_WEIGHT}"'.encode())
                    event.append(b"%.12e" % (exact - surrogate))
                    event[_WEIGHT_COUNT_FIELD] = names[1] = b"%d" % (len(names) - 2)
                output.write(b" ".join(event) + b"\n" + b" ".join(names) + b"\n")
    return np.array(ratios)
