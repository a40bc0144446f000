import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose

import ampnn
from ampnn.dataset import Dataset
from support import DATA, edit_model, read_model

MODEL = DATA / "format-1.ampnn"


def test_format_1_files_keep_opening():
    points, value = Dataset(DATA / "format-1-dataset").labelled()
    assert len(points) == 20
    assert_allclose(value, ampnn.exact("g g -> a a g")(points.momenta).value, rtol=1e-6)
    result = ampnn.load(MODEL)(points.momenta[:2])
    assert_allclose(result.value, [5.6513362e-09, 1.6745343e-06], rtol=1e-5)
    assert_allclose(result.error, [5.4819e-10, 6.3312e-07], rtol=1e-3)


@pytest.mark.parametrize(
    ("method", "value", "error"),
    [
        ("precise", [5.5226908e-09, 5.5230162e-06], [4.0356e-10, 1.7663e-05]),
        ("fks", [1.4949198e-07, 1.1696485e-06], [6.3606e-07, 1.6477e-06]),
    ],
)
def test_format_2_files_keep_opening(method, value, error):
    momenta = Dataset(DATA / "format-1-dataset").labelled()[0].momenta[[0, 18]]
    result = ampnn.load(DATA / f"format-2-{method}.ampnn")(momenta)
    assert_allclose(result.value, value, rtol=1e-5)
    assert_allclose(result.error, error, rtol=1e-3)


def test_missing_model(tmp_path):
    with pytest.raises(ampnn.AmpnnError, match=r"nothing\.ampnn': No such file"):
        ampnn.load(tmp_path / "nothing.ampnn")
    with pytest.raises(ampnn.AmpnnError, match="shipped models are diphoton-0j, diphoton-1j"):
        ampnn.load("diphoton-3j")
    with pytest.raises(ampnn.AmpnnError, match="Is a directory"):
        ampnn.load(tmp_path)


def test_wrong_process():
    with pytest.raises(ampnn.AmpnnError, match="for 21 21 -> 22 22 21, not for 21 21 -> 22 21 21"):
        ampnn.load(MODEL, "g g -> a g g")


def test_no_damaged_file_loads(tmp_path):
    original, path = MODEL.read_bytes(), tmp_path / "damaged.ampnn"
    rng = np.random.default_rng(0)
    damaged = [original[:size] for size in (0, 7, 8, 9, 500, len(original) - 1)]
    damaged.append(original + b"\0")
    for position in [*range(16), *rng.integers(len(original), size=600)]:
        flipped = bytearray(original)
        flipped[position] ^= 1 << rng.integers(8)
        damaged.append(flipped)
    for data in damaged:
        path.write_bytes(data)
        with pytest.raises(
            ampnn.AmpnnError, match=r"^cannot load the model file '.*damaged\.ampnn"
        ):
            ampnn.load(path)


def test_foreign_files(tmp_path):
    (tmp_path / "text").write_text("layers 8\nlayer 0 Dense\n")
    safetensors.numpy.save_file({"x": np.zeros(3)}, tmp_path / "other")
    for name in ("text", "other"):
        with pytest.raises(ampnn.AmpnnError, match="not an ampnn model"):
            ampnn.load(tmp_path / name)


def _poisoned():
    bias = read_model(MODEL)[0]["layer.0.bias"]
    return np.where(np.arange(bias.shape[1]) == 1, np.nan, bias)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "format version 3, and this ampnn reads versions 1 to 2"),
        ({"format_version": 2, "activation": "sine"}, 'activation "sine" is unknown'),
        ({"method": "magic"}, 'method "magic" is unknown'),
        ({"process": "g g -> a a"}, "'input.mean' has the wrong type or shape"),
        ({"light_flavours": 7}, "1 to 6 light flavours"),
        ({"tensors": {"layer.0.bias": _poisoned()}}, "'layer.0.bias' holds NaN"),
        ({"tensors": {"layer.0.weight": np.zeros((2, 9, 513), "f4")}}, "512 units a layer"),
        ({"tensors": {"output.scale": np.ones(1, "f4")}}, "'output.scale' has the wrong type"),
    ],
)
def test_inconsistent_files(change, cause, tmp_path):
    with pytest.raises(ampnn.AmpnnError, match=cause):
        ampnn.load(edit_model(MODEL, tmp_path / "edited.ampnn", **change))
