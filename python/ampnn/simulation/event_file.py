"""Sherpa's HepMC2 output, compressed and with the same named weights in every event."""

import gzip
from pathlib import Path

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.files import require_last_line
from ampnn.histograms import DIFFERENCE_WEIGHT, EXACT_WEIGHT, SURROGATE_WEIGHT
from ampnn.reweighting.formats import HepMC2

# An E line's weights start here, after their count, since Sherpa writes no random states.
_FIRST_WEIGHT = 13


def finish_event_file(
    source: Path, target: Path, events: int, exact_weights: bool
) -> tuple[float, Floats]:
    """Returns the number of trials, and with exact weights each event's surrogate / exact.

    The difference of the two becomes a weight too. YODA keeps seven digits and no covariances, so
    only its own histograms can give the ratio's precise value and its paired error.
    """
    # Sherpa's status shows neither a failed write nor that a signal made it stop early.
    require_last_line(source, HepMC2.closing)
    trials, ratios = 0.0, []
    count, number = 0, ""  # an NLO event's subevents share a number
    with (
        source.open("rb") as lines,
        gzip.GzipFile(target, "wb", compresslevel=1, mtime=0) as output,
    ):
        for line in lines:
            if not line.startswith(b"E "):
                output.write(line)
                continue
            fields, names = line.decode().split(), next(lines).decode().split()[2:]
            weights = dict(zip(names, fields[_FIRST_WEIGHT:], strict=True))
            count, number = count + (fields[1] != number), fields[1]
            trials += float(weights['"NTrials"'])
            if exact_weights:
                surrogate = float(weights.get(f'"{SURROGATE_WEIGHT}"', weights['"Weight"']))
                exact = float(weights['"UserHook"'])
                ratios.append(surrogate / exact)
                weights[f'"{EXACT_WEIGHT}"'] = weights.pop('"UserHook"')
                weights[f'"{DIFFERENCE_WEIGHT}"'] = f"{exact - surrogate:.12e}"
            # Only subtraction events have these, and Rivet tells weights apart by their places.
            weights.pop('"Reweight_Type"', None)
            weights.pop('"UserHook"', None)
            size = str(len(weights))
            event = " ".join([*fields[: _FIRST_WEIGHT - 1], size, *weights.values()])
            output.write(f"{event}\nN {size} {' '.join(weights)}\n".encode())
    if count != events:
        raise AmpnnError(f"Sherpa stopped after {count} of {events} events")
    return trials, np.array(ratios)
