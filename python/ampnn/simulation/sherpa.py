"""Sherpa's integration and event runs."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ampnn._core import AmpnnError
from ampnn.progress import progress_bar
from ampnn.simulation.programs import run_program

type CrossSection = tuple[float, float]
"""In pb, with its Monte Carlo error."""

SEEDS = 10**9  # its generator takes them from 1 to 2^31
_CROSS_SECTION = re.compile(r"(\S+) pb \+- \( (\S+) pb")
_PROCESS_TOTAL = re.compile(r"^(\d+_\d+__\S+) : " + _CROSS_SECTION.pattern, re.MULTILINE)
_EVENT = re.compile(r"\s*Event (\d+) \(")
# Sherpa takes at least this many steps: its defaults of PSI_NOPT and PSI_MAXOPT together.
_INTEGRATION_STEPS = 30


def _last_cross_section(log: Path) -> CrossSection:
    found = _CROSS_SECTION.findall(log.read_text("utf-8"))
    if not found:
        raise AmpnnError("Sherpa printed no cross section")
    return float(found[-1][0]), float(found[-1][1])


def integrate(
    folder: Path, log: Path, seed: int, target: float, arguments: Sequence[str] = ()
) -> CrossSection:
    """Run Sherpa in `folder` until its integration reaches a relative error."""
    steps = 0
    with progress_bar("integrate", 100, "%") as bar:

        def advance(line: str) -> None:
            nonlocal steps
            if (step := _CROSS_SECTION.match(line)) and float(step[2]) > 0:
                steps += 1
                converged = (target * float(step[1]) / float(step[2])) ** 2
                bar.update(max(0, int(100 * min(converged, steps / _INTEGRATION_STEPS, 1)) - bar.n))

        settings = [f"RANDOM_SEED={seed}", f"INTEGRATION_ERROR={target}"]
        command = ["Sherpa", "EVENTS=0", "EVENT_OUTPUT=None", *settings, *arguments]
        run_program(command, folder, log, advance)
    # An NLO calculation has two processes: the Born with the virtual, and the real emission.
    totals = {name: rest for name, *rest in _PROCESS_TOTAL.findall(log.read_text("utf-8"))}
    if not totals:
        raise AmpnnError("Sherpa printed no cross section")
    values, errors = zip(*(map(float, total) for total in totals.values()), strict=True)
    return sum(values), math.hypot(*errors)


def generate_events(
    folder: Path, seed: int, events: int, log: Path, on_events: Callable[[int], object]
) -> tuple[Path, CrossSection]:
    """Run the integrated card in `folder`. Returns the event file and the events' cross section."""
    done = 0

    def advance(line: str) -> None:
        nonlocal done
        if event := _EVENT.match(line):
            on_events(int(event[1]) - done)
            done = int(event[1])

    run_program(["Sherpa", f"EVENTS={events}", f"RANDOM_SEED={seed}"], folder, log, advance)
    return next(folder.glob("events.hepmc*")), _last_cross_section(log)
