"""The ONNX Runtime engine, and exported files."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import AmpnnError
from annihilation import events
from kinematics import points_of
from support import DATA, ROOT, edit_model, read_model, refusal, run

STORED = sorted([*DATA.glob("*.ampnn"), *(ROOT / "models").glob("*.ampnn")])
ACTIVATIONS = {
    "silu": lambda y: y / (1 + np.exp(-y)),
    "tanh": np.tanh,
    "relu": lambda y: np.maximum(y, 0),
}


def momenta_for(model, count):
    if model.core.process.is_loop_induced:
        return points_of(model.process, count)
    return events(model.process, count, energy=np.mean(model.description.energies))


def assert_engines_agree(path):
    eigen, other = ampnn.load(path), ampnn.load(path, engine="ONNX")
    assert other.description.engine.startswith("ONNX Runtime")
    momenta = momenta_for(eigen, 700)
    ours, theirs = eigen(momenta, mu=700.0), other(momenta, mu=700.0)
    # The papers' networks give a small value as a difference of large ones.
    is_logarithmic = eigen.metadata["method"] == "precise" and ours.single_pole is None
    size = np.abs(ours.value) if is_logarithmic else np.abs(ours.value).max()
    assert np.max(np.abs(theirs.value - ours.value) / size) < 2e-5
    # The error is a multiple of the replicas' spread, and so of their rounding.
    assert np.max(np.abs(theirs.error - ours.error) / size) < 1e-4
    assert_array_equal(theirs.in_domain, ours.in_domain)
    assert_allclose(other(momenta[3], mu=700.0).value, theirs.value[3], rtol=1e-4)
    if ours.single_pole is not None:
        assert_allclose(theirs.single_pole, ours.single_pole, atol=1e-6)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_engines_agree(path):
    assert_engines_agree(path)


def test_engines_agree_for_the_naive_methods(tmp_path, paper_models):
    assert_engines_agree(paper_models / "naive.ampnn")
    tensors = read_model(DATA / "format-2-fks.ampnn")[0]
    first = {name: tensors[name][:1] for name in ("output.shift", "output.scale")}
    naive = edit_model(
        DATA / "format-2-fks.ampnn", tmp_path / "n.ampnn", first, method="naive", activation="relu"
    )
    assert_engines_agree(naive)


def test_threads_share_an_engine():
    model = ampnn.load("ee-4j", engine="onnx")
    momenta = momenta_for(model, 600)
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda _: model(momenta).value, range(8)))
    assert_array_equal(values, [values[0]] * 8)


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")
def test_an_absent_gpu_is_an_error(olp):
    with pytest.raises(AmpnnError, match="cannot run on a GPU"):
        ampnn.load("ee-3j", engine="cuda")
    assert olp.start("Extra AmpnnEngine cuda\n21 21 -> 22 22 21") == 0
    assert "cannot run on a GPU" in olp.error


def test_unknown_engine():
    with pytest.raises(AmpnnError, match="'gpu' is not one of eigen, onnx and cuda"):
        ampnn.load("ee-3j", engine="gpu")


def documented_outputs(tensors, prefix, activation, inputs):
    """As docs/formats.md describes an ensemble."""
    x, layer = inputs, 0
    while True:
        y = x @ tensors[f"{prefix}layer.{layer}.weight"]
        y += tensors[f"{prefix}layer.{layer}.bias"][:, None]
        layer += 1
        if f"{prefix}layer.{layer}.weight" not in tensors:
            return y.swapaxes(0, 1)
        if activation != "gated":
            x = ACTIVATIONS[activation](y)
            continue
        gates, values = np.split(y, 2, axis=-1)
        again = np.broadcast_to(inputs, (len(y), *inputs.shape))
        x = np.concatenate([ACTIVATIONS["silu"](gates) * values, again], axis=-1)


@pytest.mark.parametrize("path", sorted(DATA.glob("*.ampnn")), ids=lambda path: path.stem)
def test_export(tmp_path, path):
    run("ampnn", "export", path, "-o", tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    tensors, metadata = read_model(path)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    stored = session.get_modelmeta().custom_metadata_map
    assert json.loads(stored["ampnn"]) == metadata
    others = json.loads(stored["ampnn.tensors"])
    assert others.keys() == {name for name in tensors if "layer." not in name}
    for name, tensor in others.items():
        assert_array_equal(np.reshape(tensor["values"], tensor["shape"]), tensors[name])

    prefixes = [name[:-14] for name in tensors if name.endswith("layer.0.weight")]
    assert len(prefixes) == len(session.get_outputs())
    inputs = np.random.default_rng(0).normal(0, 0.5, (9, session.get_inputs()[0].shape[1]))
    for prefix in prefixes:
        (outputs,) = session.run([f"{prefix}outputs"], {"inputs": inputs.astype(np.float32)})
        expected = documented_outputs(tensors, prefix, metadata.get("activation", "silu"), inputs)
        assert_allclose(outputs, expected, rtol=1e-4, atol=1e-5)


def test_export_replaces_no_model(tmp_path):
    copy = edit_model(DATA / "format-2-precise.ampnn", tmp_path / "m.ampnn")
    assert "ends in .onnx" in refusal("export", copy, "-o", copy)
    assert ampnn.load(copy).metadata["method"] == "precise"
    assert "no model 'ee-9j'" in refusal("export", "ee-9j", "-o", tmp_path / "m.onnx")
