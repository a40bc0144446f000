"""Time per point through each interface, beside ONNX Runtime on the same weights.

Usage: python benchmarks/inference.py [MODEL...], for `precise` models. Everything runs on one core.
"""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import safetensors.numpy

import ampnn
from ampnn import _core, installation
from ampnn.arrays import Floats
from ampnn.card import Card
from ampnn.dataset import Dataset, concatenate
from ampnn.providers import coupling_factor, envelope
from ampnn.sampling import sample
from ampnn.simulation.cards import run_card

HERE = Path(__file__).parent
POINTS = 24_000


def microseconds(call: Callable[[], object], points: int) -> float:
    return min(timeit.repeat(call, number=1, repeat=5)) / points * 1e6


def onnx_session(tensors: dict[str, Floats]) -> onnxruntime.InferenceSession:
    """A `precise` ensemble without its error network: (points, inputs) -> (replicas, points, 1)."""
    nodes, constants = [], []

    def constant(array: Floats) -> str:
        constants.append(onnx.numpy_helper.from_array(array, f"c{len(constants)}"))
        return constants[-1].name

    def node(kind: str, *inputs: str, **attributes: int) -> str:
        nodes.append(onnx.helper.make_node(kind, inputs, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def affine(parts: list[str], weight: Floats, bias: Floats) -> str:
        """`parts` are the input's columns. What the replicas share has no axis for them."""
        weight, bias = (weight[0], bias[0]) if len(bias) == 1 else (weight, bias[:, None])
        blocks = np.split(weight, [-inputs], axis=-2) if len(parts) > 1 else [weight]
        total = constant(bias)
        for part, block in zip(parts, blocks, strict=True):
            total = node("Add", node("MatMul", part, constant(block)), total)
        return total

    inputs, parts = tensors["layer.0.weight"].shape[1], ["x0"]
    *hidden, last = (
        (tensors[f"layer.{i}.weight"], tensors[f"layer.{i}.bias"])
        for i in range(sum(name.startswith("layer.") for name in tensors) // 2)
    )
    for layer in hidden:
        halves = zip(*(np.split(array, 2, axis=-1) for array in layer), strict=True)
        gates, values = (affine(parts, *half) for half in halves)
        units = node("Mul", node("Mul", gates, node("Sigmoid", gates)), values)
        parts = [node("Concat", units, "x0", axis=1)] if len(layer[1]) == 1 else [units, "x0"]
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
        for name, shape in [("x0", [None, inputs]), (affine(parts, *last), None)]
    ]
    graph = onnx.helper.make_graph(nodes, "ensemble", *ends, constants)
    model = onnx.helper.make_model_gen_version(
        graph, opset_imports=[onnx.helper.make_opsetid("", 18)]
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def time_onnx(path: Path, process: str, momenta: Floats, values: Floats) -> tuple[float, float]:
    """One point a call, and at the best batch size. Features are not included."""
    tensors = safetensors.numpy.load_file(path)
    features, logarithms, cosines = _core.features(_core.Process(process), momenta)
    centred = features[:, :logarithms] - tensors["input.mean"]
    x = np.hstack([centred @ tensors["input.whitening"], cosines], dtype=np.float32)
    session = onnx_session(tensors)
    mean = session.run(None, {"x0": x})[0].mean(axis=0)[:, 0]
    theirs = np.exp(tensors["output.mean"] + tensors["output.scale"] * mean)
    theirs *= envelope(process, momenta) * coupling_factor(process)
    np.testing.assert_allclose(theirs, values, rtol=1e-4)

    def in_batches(size: int) -> float:
        feeds = [{"x0": x[start : start + size]} for start in range(0, len(x), size)]
        return microseconds(lambda: [session.run(None, feed) for feed in feeds], len(x))

    return in_batches(1), min(in_batches(size) for size in (60, 240, 1000, 4000))


def time_blha(path: Path, process: str, momenta: Floats, folder: Path) -> float:
    library = ctypes.CDLL(str(folder / "olp_loop.so"))
    (folder / "order.lh").write_text(f"Extra AmpnnModel {path}\n{process}\n")
    status = ctypes.c_int()
    library.OLP_Start(bytes(folder / "order.lh"), ctypes.byref(status))
    legs, values = np.pad(momenta, [(0, 0), (0, 0), (0, 1)]), np.zeros(len(momenta))
    sizes = [ctypes.c_size_t(size) for size in momenta.shape[:2]]
    time = microseconds(
        lambda: library.evaluate_each(legs.ctypes, *sizes, values.ctypes), len(legs)
    )
    np.testing.assert_array_equal(values, ampnn.load(path)(momenta).value)
    return time


def sherpa_engine(card: Card, path: Path, folder: Path) -> str:
    (folder / "model.ampnn").write_bytes(path.read_bytes())
    (folder / "Run.dat").write_text(run_card(card, "model.ampnn"))
    command = ["Sherpa", "INIT_ONLY=2", "EVENTS=0"]
    log = subprocess.check_output(command, cwd=folder, env=installation.environment(), text=True)
    return re.findall(r"engine ([^)]+)", log)[0]


def benchmark(path: Path, folder: Path) -> None:
    model = ampnn.load(path)
    card = Card(
        process=model.process, collider={"energy": 1000}, sampling={"points": POINTS}, seed=9
    )
    dataset = Path(tempfile.mkdtemp(dir=folder))
    sample(card, dataset)
    momenta = concatenate(list(Dataset(dataset))).momenta
    momenta = momenta[model(momenta).in_domain]  # BLHA would time the exact amplitude at the others

    onnx_single, onnx_batch = time_onnx(path, model.process, momenta, model(momenta).value)
    rows = [("ONNX Runtime, one point a call, networks only", onnx_single, onnx_single)]
    for instruction_set in _core.instruction_sets():
        os.environ["AMPNN_INSTRUCTION_SET"] = instruction_set
        time = time_blha(path, model.process, momenta, folder)
        rows.append((f"BLHA from C, one point a call, {instruction_set}", time, onnx_single))
    del os.environ["AMPNN_INSTRUCTION_SET"]
    singles, exact = list(momenta), ampnn.exact(model.process)
    rows += [
        (
            "Python, one point a call",
            microseconds(lambda: list(map(model, singles)), len(singles)),
            onnx_single,
        ),
        ("ONNX Runtime, best batch, networks only", onnx_batch, onnx_batch),
        (
            "Python, all points in one call",
            microseconds(lambda: model(momenta), len(momenta)),
            onnx_batch,
        ),
    ]
    print(f"\n{path.stem}: Sherpa uses the engine {sherpa_engine(card, path, folder)}")
    print(f"{'':48}{'us/point':>10}{'speed-up':>10}")
    for name, time, baseline in rows:
        print(f"{name:48}{time:10.2f}{baseline / time:10.1f}")
    few = momenta[:: len(momenta) // 48]
    print(f"{'Exact amplitude':48}{microseconds(lambda: exact(few), len(few)):10.0f}", flush=True)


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
