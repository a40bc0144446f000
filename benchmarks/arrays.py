"""Python, against ONNX Runtime on the exported networks alone at its best batch size."""

import os
import sys
from functools import partial
from unittest.mock import patch

import numpy as np

import ampnn
from ampnn import _core
from ampnn.arrays import Floats
from benchmarks.measure import Bench, best_seconds, cores, fresh_points, run_command
from benchmarks.onnx_baseline import exported_call

_POINTS = 100_000
_BATCHES = (64, 128, 256, 512, 1024, 4096, 16384)

_START = """
import numpy, ampnn
ampnn.load("diphoton-2j")(numpy.array({}))
"""
# Working memory is what the call adds to the peak, less the arrays that it returns.
_LARGE = """
import resource, time, numpy, ampnn
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
model, momenta = ampnn.load("diphoton-1j"), numpy.tile(numpy.load("momenta.npy"), ({}, 1, 1))
before, start = peak(), time.perf_counter()
result = model(momenta)
returned = (result.value.nbytes + result.error.nbytes + result.in_domain.nbytes) / 2**20
print(time.perf_counter() - start, max(peak() - before - returned, 0))
"""


def rows_per_point(model: ampnn.Model, momenta: Floats) -> int:
    if model.core.process.is_loop_induced:
        return 1
    flavours = model.description.light_flavours
    return _core.colour_orders(model.core.process, flavours, momenta[:1])[0].shape[1]


def _on_two_threads(model: ampnn.Model, momenta: Floats) -> None:
    with cores(2):
        model(momenta, threads=2)


def _time_model(bench: Bench, name: str) -> None:
    model = ampnn.load(name)
    momenta = fresh_points(model, _POINTS)
    rows = rows_per_point(model, momenta)
    trials = best_seconds(*(exported_call(name, 32768, size) for size in _BATCHES), rounds=3)
    batch = _BATCHES[np.argmin(trials)]
    models = {}
    for instruction_set in _core.instruction_sets():
        with patch.dict(os.environ, AMPNN_INSTRUCTION_SET=instruction_set):
            models[instruction_set] = ampnn.load(name)
    theirs, both, *ours = (
        1e6
        / len(momenta)
        * np.array(
            best_seconds(
                exported_call(name, rows * len(momenta), batch),
                partial(_on_two_threads, model, momenta),
                *(partial(each, momenta) for each in models.values()),
                rounds=5,
            )
        )
    )
    for instruction_set, time in zip(models, ours, strict=True):
        bench.row(f"{name}, 100,000 points, {instruction_set}", time, "us", theirs)
    bench.row(f"{name}, on two threads against one", both, "us", ours[0])

    singles, thousand, million = list(momenta[:5000]), momenta[:1000], np.tile(momenta, (10, 1, 1))
    single, small = best_seconds(lambda: list(map(model, singles)), partial(model, thousand))
    bench.row(f"{name}, 1 point a call", 1e6 * single / len(singles), "us")
    bench.row(f"{name}, 1,000 points", 1e6 * small / len(thousand), "us", theirs)
    large = best_seconds(partial(model, million), rounds=1)[0]
    bench.row(f"{name}, 1,000,000 points", 1e6 * large / len(million), "us", theirs)


def _time_processes(bench: Bench) -> None:
    python = partial(run_command, sys.executable, "-c", folder=bench.folder)
    point = fresh_points(ampnn.load("diphoton-2j"), 4)[0].tolist()
    start = min(python(_START.format(point)) for _ in range(5))
    bench.row("Start Python, import, load diphoton-2j, one point", start.seconds, "s")
    bench.row("  peak memory", start.megabytes, "MB")
    np.save(bench.folder / "momenta.npy", fresh_points(ampnn.load("diphoton-1j"), _POINTS))
    for copies in (10, 100):
        seconds, megabytes = map(float, python(_LARGE.format(copies)).output.split())
        bench.row(f"diphoton-1j, {copies * _POINTS:,} points in a new process", seconds, "s")
        bench.row("  working memory", megabytes, "MB")


def run(bench: Bench) -> None:
    for name in _core.shipped_models():
        _time_model(bench, name)
    _time_processes(bench)
