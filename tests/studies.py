"""A small study, and ways to disturb and compare runs of it."""

import hashlib
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

from ampnn.simulation.generation import read_results

SMALL_STUDY = """
process: g g -> a a g
collider: {energy: 1000}
sampling: {points: 3000}
training: {steps: 1500, batch: 128, layers: [24, 12], replicas: 3}
generation: {events: 600, integration_error: 0.02}
"""


def results(folder):
    """All of a study that does not hold a time."""
    patterns = ["points-*/shard-*.parquet", "*.ampnn", "events-*/*.hepmc.gz", "histograms.yoda"]
    files = [path for pattern in patterns for path in folder.glob(pattern)]
    assert len(files) == 6 + 2 + 2 + 1
    summary = read_results(next(folder.glob("events-*")))[0]
    digests = {str(p.relative_to(folder)): hashlib.sha1(p.read_bytes()).hexdigest() for p in files}
    return digests, summary.integration, summary.events, summary.counts, summary.audit


@contextmanager
def running(*arguments, cwd, log="output"):
    """An ampnn command, in a process group of its own that ends with the block."""
    with (cwd / log).open("w") as output:
        program = subprocess.Popen(
            ["ampnn", *map(str, arguments)], cwd=cwd, stdout=output, stderr=output, process_group=0
        )
    try:
        yield program
    finally:
        with suppress(ProcessLookupError):
            os.killpg(program.pid, signal.SIGKILL)
        program.wait()


def wait_for(condition, program=None):
    """While the program runs."""
    deadline = time.monotonic() + 600
    while True:
        with suppress(FileNotFoundError):  # a folder went while it was being searched
            if condition():
                return
        assert program is None or program.poll() is None, "it ended before it could be disturbed"
        assert time.monotonic() < deadline
        time.sleep(0.01)
