"""Whole evaluations, against what this core needs for the networks' arithmetic or weights alone."""

import ctypes
from functools import partial

import numpy as np
import safetensors.numpy

import ampnn
from benchmarks.arrays import rows_per_point
from benchmarks.blha import blha_call
from benchmarks.measure import ROOT, Bench, best_seconds, fresh_points

_MODELS = ("diphoton-1j", "diphoton-2j", "ee-3j", "ee-4j", "ee-5j")
_POINTS = 10_000


def _aligned_zeros(size: int) -> np.ndarray:
    zeros = np.full(size + 16, 0, np.float32)
    return zeros[-zeros.ctypes.data % 64 // 4 :]


def run(bench: Bench) -> None:
    for name in _MODELS:
        model = ampnn.load(name)
        momenta = fresh_points(model, _POINTS)
        tensors = safetensors.numpy.load_file(ROOT / "models" / f"{name}.ampnn")
        sizes = {key: tensor.size for key, tensor in tensors.items() if key.endswith("weight")}
        rows, weights = rows_per_point(model, momenta), sum(sizes.values())
        products = sum(n if key.startswith("error") else n * rows for key, n in sizes.items())
        zeros, size = _aligned_zeros(weights), ctypes.c_size_t
        batch, arithmetic, single, reading = best_seconds(
            partial(model, momenta),
            partial(bench.loops.multiply_add, size(products * len(momenta)), zeros.ctypes),
            blha_call(bench, name, momenta),
            partial(bench.loops.read_through, size(weights), zeros.ctypes, size(len(momenta))),
        )
        unit = 1e6 / len(momenta)
        title = f"{name}, many points, against {products:,} multiply-adds"
        bench.row(title, unit * batch, "us", unit * arithmetic)
        title = f"{name}, one point, against those or reading {weights // 250} kB"
        bench.row(title, unit * single, "us", unit * max(arithmetic, reading))
