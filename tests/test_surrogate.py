from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import _core, installation
from ampnn.card import Card
from ampnn.model_file import write_model
from ampnn.providers import coupling_factor, envelope
from ampnn.sampling import load_pdf
from ampnn.simulation.sherpa import run_card
from ampnn.train.network import build_ensemble, layer_tensors, predict
from kinematics import LOOSE, add_soft_gluon, diphoton, dot, points, random_frame
from support import ROOT, read_model, run


def network_inputs(tensors, process, momenta):
    features, inputs = _core.features(_core.Process(process), momenta)
    return (features[:, :inputs] - tensors["input.mean"]) @ tensors["input.whitening"]


def matrix_element(tensors, process, momenta, replicas):
    logarithm = tensors["output.mean"] + tensors["output.scale"] * np.mean(replicas, axis=0)
    return np.exp(logarithm) * envelope(process, momenta) * coupling_factor(process)


def stock_keras_values(path, momenta):
    """The model file as docs/formats.md describes it, on Keras's own Dense layers."""
    tensors, metadata = read_model(path)
    depth = sum(name.endswith(".weight") for name in tensors)
    x = network_inputs(tensors, metadata["process"], momenta).astype(np.float32)
    replicas = []
    for replica in range(len(tensors[f"layer.{depth - 1}.bias"])):
        y = x
        for index in range(depth):
            weights = [tensors[f"layer.{index}.{part}"][replica] for part in ("weight", "bias")]
            layer = keras.layers.Dense(len(weights[1]), "silu" if index < depth - 1 else None)
            layer.build(y.shape)
            layer.set_weights(weights)
            y = layer(y)
        replicas.append(np.asarray(y, dtype=np.float64)[:, 0])
    return matrix_element(tensors, metadata["process"], momenta, replicas)


@pytest.mark.parametrize("jets", [0, 1, 2])
def test_keras_engine_c_and_sherpa_agree(jets, olp_client, sherpa_points):
    name, momenta = f"diphoton-{jets}j", points(jets, 200)
    result = ampnn.load(name)(momenta)
    assert result.in_domain.all()
    keras_values = stock_keras_values(ROOT / "models" / f"{name}.ampnn", momenta)
    assert_allclose(result.value, keras_values, rtol=1e-5)
    assert np.median(np.abs(result.value / keras_values - 1)) < 1e-6

    second, accuracy, first, allocations = olp_client(str(_core.Process(diphoton(jets))), momenta)
    assert_array_equal([first, second], [result.value] * 2)
    assert_allclose(accuracy, result.error / result.value, rtol=1e-14)
    # A thread's first call may set up its storage.
    assert not allocations[1:].any()

    card = Card(process=diphoton(jets), collider={"energy": 1000})
    in_sherpa = sherpa_points(run_card(card, name), momenta, "1/ALPHAQED(0)=137.035999084")
    alpha_s = load_pdf(card.collider.pdf).alphasQ(card.collider.scale)
    assert_allclose(in_sherpa, ampnn.load(name)(momenta, alpha_s=alpha_s).value, rtol=1e-9)


@pytest.mark.parametrize("instruction_set", _core.instruction_sets())
@pytest.mark.parametrize(
    ("widths", "shared", "replicas"),
    [((5,), 0, 2), ((64, 64, 64), 0, 4), ((200, 17, 112, 48), 2, 3), ((512, 33), 1, 64)],
)
def test_every_kernel_matches_keras(
    instruction_set, widths, shared, replicas, tmp_path, monkeypatch
):
    monkeypatch.setenv("AMPNN_INSTRUCTION_SET", instruction_set)
    tensors, metadata = read_model(ROOT / "models" / "diphoton-2j.ampnn")
    tensors = {name: value for name, value in tensors.items() if not name.startswith("layer")}
    momenta = points(2, 59)
    inputs = network_inputs(tensors, diphoton(2), momenta)
    ensemble = build_ensemble(inputs.shape[1], widths, shared, replicas, np.random.default_rng(0))
    write_model(tmp_path / "random.ampnn", tensors | layer_tensors(ensemble), metadata)

    model = ampnn.load(tmp_path / "random.ampnn")
    assert model.description.engine == f"Eigen {instruction_set}"
    result, outputs = model(momenta), predict(ensemble, inputs)
    assert_allclose(result.value, matrix_element(tensors, diphoton(2), momenta, outputs), rtol=2e-6)
    spread = tensors["error.spread"] * tensors["output.scale"] * outputs.std(axis=0)
    sigma = np.hypot(spread, tensors["error.floor"])
    assert_allclose(result.error / result.value, sigma, rtol=1e-4, atol=1e-6)
    assert_array_equal([model(point).value for point in momenta], result.value)


def test_unavailable_instruction_set(monkeypatch):
    monkeypatch.setenv("AMPNN_INSTRUCTION_SET", "neon9")
    with pytest.raises(ampnn.AmpnnError, match=r"'neon9', but this processor offers: .*baseline"):
        ampnn.load("diphoton-0j")


def test_kernels_cannot_share_code():
    kernels = list(installation.LIBRARY_FOLDER.glob("libampnn_kernel_*.so"))
    assert kernels
    for kernel in kernels:
        assert run("nm", "-D", "--defined-only", "-j", kernel).stdout.split() == ["ampnn_forward"]


def test_threads():
    model, momenta = ampnn.load("diphoton-2j"), points(2, 4000)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda part: model(part).value, np.split(momenta, 40)))
    assert_array_equal(np.concatenate(parts), model(momenta).value)


def test_symmetries_are_exact():
    model, momenta = ampnn.load("diphoton-2j"), points(2, 100)
    value = model(momenta).value
    assert_allclose(model(momenta[:, [1, 0, 3, 2, 5, 4]]).value, value, rtol=1e-12)
    assert_allclose(model(random_frame(3 * momenta, 0)).value * 81, value, rtol=1e-5)
    reordered = ampnn.load("diphoton-2j", "g g -> g a g a")
    assert_allclose(reordered(momenta[:, [0, 1, 4, 2, 5, 3]]).value, value, rtol=1e-12)


@pytest.mark.parametrize(("jets", "median"), [(0, 2e-6), (1, 5e-5), (2, 3e-3)])
def test_shipped_models(jets, median):
    momenta = points(jets, 100, seed=7)
    result = ampnn.load(f"diphoton-{jets}j")(momenta)
    exact = ampnn.exact(diphoton(jets))(momenta).value
    assert np.median(np.abs(result.value / exact - 1)) < median
    assert np.mean(np.abs(result.value - exact) < 4 * result.error) > 0.9


@pytest.mark.parametrize("jets", [1, 2])
def test_points_beyond_the_training_cuts_are_flagged(jets):
    momenta = add_soft_gluon(points(jets - 1, 20), 1e-4)
    assert not ampnn.load(f"diphoton-{jets}j")(momenta).in_domain.any()


def test_close_photons_are_flagged():
    momenta = points(1, 20000, LOOSE)
    first, second = momenta[:, 2], momenta[:, 3]
    pt = np.hypot(first[:, 1], first[:, 2]) * np.hypot(second[:, 1], second[:, 2])
    close = np.sqrt(2 * dot(first, second) / pt) < 0.25  # dR, which the model knows down to 0.3
    assert close.any()
    assert not ampnn.load("diphoton-1j")(momenta[close]).in_domain.any()
