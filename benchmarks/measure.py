"""What all sections share: clocks, inputs and the printed table."""

import contextlib
import ctypes
import functools
import io
import os
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ampnn
from ampnn import installation
from ampnn.arrays import Floats
from ampnn.card import Card, LeptonCard
from ampnn.sampling import draw_points

ROOT = Path(__file__).parent.parent
_CORES = sorted(os.sched_getaffinity(0))
# A command would inherit the peak memory of this process, so a small one stands in between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("", time.perf_counter() - start, peak, file=sys.stderr)
"""


@contextlib.contextmanager
def cores(count: int) -> Iterator[None]:
    """Holds this thread, and the threads and programs that it starts, to some cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, _CORES[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def best_seconds(*calls: Callable[[], object], rounds: int = 7) -> list[float]:
    """The calls take turns, so that a busy machine slows them alike."""
    times = [[timeit.timeit(call, number=1) for call in calls] for _ in range(rounds)]
    return list(np.min(times, axis=0))


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""
    output: str


def run_command(*command: object, folder: Path) -> Usage:
    watched = [sys.executable, "-S", "-c", _WATCHER, *map(str, command)]
    done = subprocess.run(watched, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    seconds, kilobytes = map(float, done.stderr.split()[-2:])
    return Usage(seconds, kilobytes / 1024, done.stdout)


def fresh_points(model: ampnn.Model, count: int) -> Floats:
    """At 1 TeV with a card's default cuts, or at the model's energy, and inside its domain."""
    is_loop_induced = model.core.process.is_loop_induced
    energy = 1000 if is_loop_induced else np.mean(model.description.energies)
    card = (Card if is_loop_induced else LeptonCard)(
        process=model.process, collider={"energy": energy}
    )
    with contextlib.redirect_stderr(io.StringIO()):
        momenta = draw_points(card, count + count // 4, np.random.default_rng(9))[0].momenta
    return momenta[model(momenta).in_domain][:count]


@dataclass(frozen=True)
class Bench:
    folder: Path
    """Scratch space, which the sections share."""
    n3jet: Path | None

    @staticmethod
    def heading(name: str, about: str) -> None:
        print(f"\n{name}: {about}\n{'':66}{'measured':>10}{'':8}{'baseline':>10}{'ratio':>8}")

    @staticmethod
    def row(name: str, value: float, unit: str, baseline: float | None = None) -> None:
        """The ratio is the baseline over the value: a speed-up, if both are times."""
        against = "" if baseline is None else f"{baseline:10.4g}{baseline / value:8.2f}"
        print(f"{name:66}{value:10.4g} {unit:7}{against}", flush=True)

    def ampnn(self, *arguments: object) -> Usage:
        return run_command("ampnn", *arguments, folder=self.folder)

    def labelled(self, points: int) -> Path:
        """A dataset in the setting of the one-jet example."""
        dataset = self.folder / f"points-{points}"
        if not dataset.exists():
            card = ROOT / "examples/diphoton-jet.yaml"
            with cores(len(_CORES)):
                self.ampnn("sample", card, "--points", points, "-o", dataset)
                self.ampnn("label", dataset)
        return dataset

    @functools.cached_property
    def loops(self) -> ctypes.CDLL:
        """The functions of loops.c."""
        library = self.folder / "loops.so"
        if not library.exists():
            source = [f"-I{installation.INCLUDE_FOLDER}", ROOT / "benchmarks/loops.c"]
            link = [installation.OLP_LIBRARY, f"-Wl,-rpath,{installation.LIBRARY_FOLDER}"]
            flags = ["-O2", "-march=native", "-shared", "-fPIC", "-o", library]
            subprocess.run(["cc", *flags, *source, *link], check=True)
        return ctypes.CDLL(str(library))
