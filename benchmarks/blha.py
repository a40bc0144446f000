"""One point through OLP_EvalSubProcess2, against one call of ONNX Runtime on 20 networks."""

import ctypes
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import ampnn
from ampnn import _core
from ampnn.arrays import Floats
from benchmarks.measure import Bench, best_seconds, fresh_points
from benchmarks.onnx_baseline import stacked_call

_POINTS = 10_000
_BASELINE_CALLS = 1000
_PROCESS = "21 21 -> 22 22 21"
_Y_P = 0.02  # that of the published five-leg ensemble


def _fks_model(bench: Bench) -> Path:
    path = bench.folder / "fks.ampnn"
    if bench.n3jet is None:
        settings = ["--method", "fks", "--y-p", _Y_P, "--epochs", 1]
        bench.ampnn("train", bench.labelled(30_000), *settings, "-o", path)
    else:
        source = bench.n3jet.resolve()
        bench.ampnn("import", source, "--process", _PROCESS, "--y-cut", _Y_P, "-o", path)
    return path


def blha_call(
    bench: Bench, name: str, momenta: Floats, engine: str = "eigen"
) -> Callable[[], object]:
    """Evaluates the points one by one from C. It has done so once, and agreed with Python."""
    model, order = ampnn.load(name), bench.folder / "order.lh"
    order.write_text(f"Extra AmpnnModel {name}\nExtra AmpnnEngine {engine}\n{model.process}\n")
    bench.loops.OLP_Start(bytes(order), ctypes.byref(ctypes.c_int()))
    legs, slots = np.pad(momenta, [(0, 0), (0, 0), (0, 1)]), np.zeros((len(momenta), 4))
    sizes = [ctypes.c_size_t(size) for size in momenta.shape[:2]]
    call = partial(bench.loops.evaluate_each, legs.ctypes, *sizes, slots.ctypes)
    call()
    values = slots[:, 0 if model.core.process.is_loop_induced else 2]
    np.testing.assert_allclose(values, model(momenta).value, rtol=1e-4, atol=1e-5 * values.std())
    return call


def _time(bench: Bench, title: str, name: str, momenta: Floats, engine: str = "eigen") -> None:
    stacked = stacked_call()
    ours, theirs = best_seconds(
        blha_call(bench, name, momenta, engine), lambda: [stacked() for _ in range(_BASELINE_CALLS)]
    )
    bench.row(title, 1e6 * ours / len(momenta), "us", 1e6 * theirs / _BASELINE_CALLS)


def run(bench: Bench) -> None:
    fks = str(_fks_model(bench))
    momenta = fresh_points(ampnn.load(fks), _POINTS)
    divergent = _core.smallest_y(_core.Process(_PROCESS), momenta) < _Y_P
    _time(bench, f"FKS ensemble, {divergent.mean():.0%} of the points divergent", fks, momenta)
    _time(bench, "FKS ensemble, the others: 20 networks", fks, momenta[~divergent])
    _time(bench, "FKS ensemble, the divergent ones: 180 networks", fks, momenta[divergent])
    for name in _core.shipped_models():
        momenta = fresh_points(ampnn.load(name), _POINTS)
        for instruction_set in _core.instruction_sets():
            with patch.dict(os.environ, AMPNN_INSTRUCTION_SET=instruction_set):
                _time(bench, f"{name}, {instruction_set}", name, momenta)
        _time(bench, f"{name}, ONNX engine", name, momenta[:1000], "onnx")
