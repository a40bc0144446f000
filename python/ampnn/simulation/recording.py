"""A dataset of the points that a user's own Sherpa card integrates over."""

import tempfile
from pathlib import Path

import numpy as np

from ampnn import _core, installation
from ampnn._core import AmpnnError
from ampnn.dataset import Points, write_dataset
from ampnn.files import new_folder
from ampnn.providers import coupling_factor
from ampnn.simulation.sherpa import integrate

# The grids adapt in a fixed number of steps; the integral itself is of no interest.
_INTEGRATION_ERROR = 0.1


def _choose(processes: list[str], wanted: str | None) -> str:
    if not processes:
        raise AmpnnError("the Sherpa card has no process with `Loop_Generator NNProvider`")
    matches = [
        process
        for process in processes
        if wanted is None or _core.Process(wanted).is_equivalent(_core.Process(process))
    ]
    if len(matches) != 1:
        raise AmpnnError(f"choose one of the Sherpa card's processes with --process: {processes}")
    return matches[0]


def record(sherpa_card: Path, points: int, process: str | None, seed: int, folder: Path) -> None:
    """Sherpa adapts to the amplitude's envelope, and then draws the points. No model is needed."""
    installation.SHERPA.require()
    sherpa_card.stat()
    with new_folder(folder) as partial, tempfile.TemporaryDirectory() as scratch:
        # Sherpa runs where the user would run it, so that it finds the files that the card names.
        arguments = [
            f"RUNDATA={sherpa_card}",
            f"NN_RECORD={points}",
            f"RESULT_DIRECTORY={scratch}/Results",
            f"SHERPA_CPP_PATH={scratch}",
            "WRITE_REFERENCES_FILE=0",
            "LOG_FILE=/dev/stdout",
            "ANALYSIS=0",
        ]
        integrate(Path.cwd(), Path(scratch, "log"), seed + 1, _INTEGRATION_ERROR, arguments)
        written = Path(scratch).glob("Results.*.points")
        files = {path.stem.removeprefix("Results."): path for path in written}
        process = _choose(sorted(files), process)
        numbers = np.fromfile(files[process])
        rows, trials = numbers[:-1].reshape(points, -1), int(numbers[-1])
        weight = rows[:, -1] / trials / coupling_factor(process)
        recorded = Points(rows[:, :-1].reshape(points, -1, 4), weight)
        origin = {"sherpa_card": sherpa_card.name, "seed": seed, "trials": trials}
        write_dataset(partial, process, recorded, origin)
