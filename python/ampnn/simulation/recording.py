"""A dataset of the points that a user's own Sherpa card integrates over."""

import tempfile
from pathlib import Path

import numpy as np

from ampnn import _core, installation
from ampnn._core import AmpnnError
from ampnn.dataset import Points, write_dataset
from ampnn.files import new_folder
from ampnn.progress import say
from ampnn.providers import coupling_factor
from ampnn.simulation.programs import run_program

# The files of a run that Sherpa would otherwise share with the user's folder.
_SHERPA_OUTPUT = ("Process", "Results", "Sherpa_References.tex", "Status__")


def _choose(recorded: list[Path], process: str | None) -> Path:
    names = [path.stem for path in recorded]
    if not names:
        raise AmpnnError("the Sherpa card has no process with `Loop_Generator NNProvider`")
    if process is not None:
        wanted = _core.Process(process)
        recorded = [path for path in recorded if wanted.is_equivalent(_core.Process(path.stem))]
    if len(recorded) != 1:
        raise AmpnnError(f"choose one of the Sherpa card's processes with --process: {names}")
    return recorded[0]


def record(sherpa_card: Path, points: int, process: str | None, seed: int, folder: Path) -> None:
    """Sherpa adapts to the amplitude's envelope, and then draws the points. No model is needed."""
    installation.require_sherpa()
    text = sherpa_card.read_bytes()
    with new_folder(folder) as partial, tempfile.TemporaryDirectory() as scratch:
        # A folder of links, so that the card finds the files it names and Sherpa writes elsewhere.
        run = Path(scratch)
        card, log = run / ".ampnn.dat", run / ".ampnn.log"
        card.write_bytes(text)
        for neighbour in sherpa_card.resolve().parent.iterdir():
            if not neighbour.name.startswith((".", *_SHERPA_OUTPUT)):
                (run / neighbour.name).symlink_to(neighbour)
        say(f"Sherpa is integrating '{sherpa_card}', to record {points} points")
        settings = {
            "NN_RECORD": points,
            "RANDOM_SEED": seed + 1,
            "INTEGRATION_ERROR": 0.05,
            "GENERATE_RESULT_DIRECTORY": 0,
            "EVENT_OUTPUT": "None",
            "ANALYSIS": 0,
        }
        arguments = [f"{key}={value}" for key, value in settings.items()]
        run_program(["Sherpa", "-f", card.name, *arguments], run, log)

        path = _choose([p for p in sorted(run.glob("*.points")) if not p.is_symlink()], process)
        numbers = np.fromfile(path)
        rows, trials = numbers[:-1].reshape(points, -1), int(numbers[-1])
        weight = rows[:, -1] / trials / coupling_factor(path.stem)
        recorded = Points(rows[:, :-1].reshape(points, -1, 4), weight)
        origin = {"sherpa_card": sherpa_card.name, "seed": seed, "trials": trials}
        write_dataset(partial, path.stem, recorded, origin)
