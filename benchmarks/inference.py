"""Time per point through each interface, on both engines.

Usage: python benchmarks/inference.py [MODEL...]. Everything runs on one core.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import ampnn
from ampnn import _core, installation
from ampnn.arrays import Floats
from ampnn.card import Card, LeptonCard
from ampnn.sampling import draw_points

HERE = Path(__file__).parent
POINTS = 24_000


def microseconds(call: Callable[[], object], points: int) -> float:
    return min(timeit.repeat(call, number=1, repeat=5)) / points * 1e6


def time_blha(path: Path, momenta: Floats, engine: str, folder: Path) -> float:
    model, library = ampnn.load(path, engine=engine), ctypes.CDLL(str(folder / "olp_loop.so"))
    order = f"Extra AmpnnModel {path}\nExtra AmpnnEngine {engine}\n{model.process}\n"
    (folder / "order.lh").write_text(order)
    status = ctypes.c_int()
    library.OLP_Start(bytes(folder / "order.lh"), ctypes.byref(status))
    legs, slots = np.pad(momenta, [(0, 0), (0, 0), (0, 1)]), np.zeros((len(momenta), 4))
    sizes = [ctypes.c_size_t(size) for size in momenta.shape[:2]]
    time = microseconds(lambda: library.evaluate_each(legs.ctypes, *sizes, slots.ctypes), len(legs))
    values = slots[:, 0 if model.core.process.is_loop_induced else 2]
    np.testing.assert_allclose(values, model(momenta).value, rtol=1e-4, atol=1e-5 * values.std())
    return time


def sample_points(model: ampnn.Model) -> Floats:
    """Inside the domain, since BLHA would time the exact amplitude at the others."""
    is_loop_induced = model.core.process.is_loop_induced
    energy = 1000 if is_loop_induced else np.mean(model.description.energies)
    card = (Card if is_loop_induced else LeptonCard)(
        process=model.process, collider={"energy": energy}
    )
    momenta = draw_points(card, POINTS, np.random.default_rng(9))[0].momenta
    return momenta[model(momenta).in_domain]


def benchmark(path: Path, folder: Path) -> None:
    model, on_onnx = ampnn.load(path), ampnn.load(path, engine="onnx")
    momenta = sample_points(model)
    onnx_single = time_blha(path, momenta[:2000], "onnx", folder)
    rows = [("BLHA from C, ONNX Runtime", onnx_single, onnx_single)]
    for instruction_set in _core.instruction_sets():
        os.environ["AMPNN_INSTRUCTION_SET"] = instruction_set
        time = time_blha(path, momenta, "eigen", folder)
        rows.append((f"BLHA from C, Eigen {instruction_set}", time, onnx_single))
    del os.environ["AMPNN_INSTRUCTION_SET"]
    singles = list(momenta)
    single = microseconds(lambda: list(map(model, singles)), len(singles))
    onnx_batch, batch = (microseconds(partial(m, momenta), len(momenta)) for m in (on_onnx, model))
    rows += [
        ("Python, one point a call, Eigen", single, onnx_single),
        ("Python, all points in one call, ONNX Runtime", onnx_batch, onnx_batch),
        ("Python, all points in one call, Eigen", batch, onnx_batch),
    ]
    print(f"\n{path.stem:48}{'us/point':>10}{'speed-up':>10}")
    for name, time, baseline in rows:
        print(f"{name:48}{time:10.2f}{baseline / time:10.1f}", flush=True)
    if _core.has_exact(model.core.process):
        exact, few = ampnn.exact(model.process), momenta[:: len(momenta) // 48]
        print(f"{'Exact amplitude':48}{microseconds(lambda: exact(few), len(few)):10.0f}")


def main() -> None:
    paths = [Path(name).resolve() for name in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source, include = HERE / "olp_loop.c", f"-I{installation.INCLUDE_FOLDER}"
        link = [installation.OLP_LIBRARY, f"-Wl,-rpath,{installation.LIBRARY_FOLDER}"]
        flags = ["-O2", "-shared", "-fPIC", "-o", folder / "olp_loop.so"]
        subprocess.run(["cc", *flags, include, source, *link], check=True)
        for path in paths or sorted(HERE.parent.glob("models/*.ampnn")):
            benchmark(path, folder)


if __name__ == "__main__":
    main()
