"""ONNX Runtime from Python, on one thread."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from ampnn import _core

_PAPER_SIZES = (20, 20, 40, 20, 1)
_PAPER_REPLICAS = 20


def _session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def stacked_call() -> Callable[[], object]:
    """One point through 20 stacked networks with the shape of arXiv:2106.09474."""
    rng = np.random.default_rng(1)
    nodes, constants, x = [], [], "inputs"
    for k, (inputs, outputs) in enumerate(pairwise(_PAPER_SIZES)):
        for name, rows in [(f"w{k}", inputs), (f"b{k}", 1)]:
            values = rng.normal(0, 0.2, (_PAPER_REPLICAS, rows, outputs)).astype(np.float32)
            constants.append(numpy_helper.from_array(values, name))
        nodes.append(helper.make_node("MatMul", [x, f"w{k}"], [f"product{k}"]))
        nodes.append(helper.make_node("Add", [f"product{k}", f"b{k}"], [x := f"sum{k}"]))
        if outputs > 1:
            nodes.append(helper.make_node("Tanh", [x], [x := f"hidden{k}"]))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("inputs", x)
    ]
    graph = helper.make_graph(nodes, "stack", *ends, constants)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    session = _session(model.SerializeToString())
    feed = {"inputs": rng.normal(size=(1, _PAPER_SIZES[0])).astype(np.float32)}
    return lambda: session.run(None, feed)


def exported_call(name: str, rows: int, batch: int) -> Callable[[], object]:
    """Ready-made inputs through a model's exported networks, `batch` rows at a time."""
    session = _session(_core.export_onnx(name))
    width = session.get_inputs()[0].shape[1]
    inputs = np.random.default_rng(1).uniform(-1, 1, (rows, width)).astype(np.float32)
    feeds = [{"inputs": inputs[first : first + batch]} for first in range(0, rows, batch)]
    return lambda: [session.run(None, feed) for feed in feeds]
