from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import _core, installation
from ampnn.card import Card, LeptonCard
from ampnn.model_file import layer_tensors, write_model
from ampnn.providers import coupling_factor, envelope
from ampnn.sampling import draw_points, load_pdf
from ampnn.simulation.cards import run_card
from ampnn.train.network import GatedEnsemble
from kinematics import diphoton, points, random_frame
from support import DATA, ROOT, read_model, run


def dense(tensors, name, replica, x):
    weights = [tensors[f"{name}.{part}"] for part in ("weight", "bias")]
    layer = keras.layers.Dense(weights[1].shape[1])
    layer.build(x.shape)
    layer.set_weights([part[replica % len(part)] for part in weights])
    return np.asarray(layer(x))


def gated_outputs(tensors, prefix, x):
    depth = sum(name.startswith(f"{prefix}layer.") for name in tensors) // 2
    outputs = []
    for replica in range(len(tensors[f"{prefix}layer.{depth - 1}.bias"])):
        y = dense(tensors, f"{prefix}layer.0", replica, x)
        for index in range(1, depth):
            gates, values = np.split(y, 2, axis=1)
            hidden = np.hstack([keras.activations.silu(gates) * values, x])
            y = dense(tensors, f"{prefix}layer.{index}", replica, hidden)
        outputs.append(y[:, 0])
    return np.array(outputs, dtype=np.float64)


def stock_keras(path, momenta):
    """Values and relative errors as docs/formats.md describes them, on Keras's own Dense layers."""
    tensors, metadata = read_model(path)
    process = metadata["process"]
    features, logarithms, cosines = _core.features(_core.Process(process), momenta)
    centred = features[:, :logarithms] - tensors["input.mean"]
    x = np.hstack([centred @ tensors["input.whitening"], cosines], dtype=np.float32)
    replicas = tensors["output.mean"] + tensors["output.scale"] * gated_outputs(tensors, "", x)
    value = np.exp(replicas.mean(axis=0)) * envelope(process, momenta) * coupling_factor(process)
    learnt = tensors["error.floor"] * np.exp(gated_outputs(tensors, "error.", x)[0])
    excess = np.maximum(tensors["bulk.lower"] - features, features - tensors["bulk.upper"])
    d, spread = excess.max(axis=1).clip(0), tensors["error.spread"] * replicas.std(axis=0)
    least = tensors["bulk.error"] * np.linalg.norm(centred @ tensors["bulk.axes"], axis=1) ** 5
    return value, np.maximum(np.hypot((1 + 10 * d) * spread, (1 + d) * learnt), least)


@pytest.mark.parametrize("jets", [0, 1, 2])
def test_keras_engine_c_and_sherpa_agree(jets, olp_client, sherpa_points):
    name, momenta = f"diphoton-{jets}j", points(jets, 200)
    result = ampnn.load(name)(momenta)
    assert result.in_domain.all()
    keras_values = stock_keras(ROOT / "models" / f"{name}.ampnn", momenta)[0]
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
    ensemble = GatedEnsemble(tensors["error.layer.0.weight"].shape[1], widths, shared, replicas)
    kernels = ensemble.kernels(ensemble.starting_parameters(np.random.default_rng(0)))
    path = tmp_path / "random.ampnn"
    write_model(path, tensors | layer_tensors("", [np.asarray(k) for k in kernels]), metadata)

    model, momenta = ampnn.load(path), points(2, 59)
    assert model.description.engine == f"Eigen {instruction_set}"
    result, (value, sigma) = model(momenta), stock_keras(path, momenta)
    assert_allclose(result.value, value, rtol=5e-6)
    assert_allclose(result.error / result.value, sigma, rtol=1e-4)
    assert_array_equal([model(point).value for point in momenta], result.value)


@pytest.mark.parametrize("instruction_set", _core.instruction_sets()[1:])
@pytest.mark.parametrize("name", [*_core.shipped_models(), DATA / "format-2-fks.ampnn"])
def test_every_kernel_matches_the_fastest(name, instruction_set, monkeypatch):
    """Each also gives a point the same bits alone as in a vector with others."""
    fastest = ampnn.load(name)
    monkeypatch.setenv("AMPNN_INSTRUCTION_SET", instruction_set)
    other = ampnn.load(name)
    if fastest.core.process.is_loop_induced:
        card = Card(process=fastest.process, collider={"energy": 1000})
    else:
        energy = np.mean(fastest.description.energies)
        card = LeptonCard(process=fastest.process, collider={"energy": energy})
    momenta = random_frame(draw_points(card, 203, np.random.default_rng(4))[0].momenta, 4)
    expected, result = fastest(momenta), other(momenta)
    slack = 3e-6 * np.median(np.abs(expected.value))
    assert_allclose(result.value, expected.value, rtol=1e-5, atol=slack)
    assert_allclose(result.error, expected.error, rtol=0.02, atol=slack)
    assert_array_equal(result.in_domain, expected.in_domain)
    for model, together in [(fastest, expected), (other, result)]:
        alone = [model(point) for point in momenta]
        assert_array_equal([each.value for each in alone], together.value)
        assert_array_equal([each.error for each in alone], together.error)


def test_unavailable_instruction_set(monkeypatch):
    monkeypatch.setenv("AMPNN_INSTRUCTION_SET", "neon9")
    with pytest.raises(ampnn.AmpnnError, match=r"'neon9', but this processor offers: .*baseline"):
        ampnn.load("diphoton-0j")


def test_kernels_cannot_share_code():
    kernels = list(installation.LIBRARY_FOLDER.glob("libampnn_kernel_*.so"))
    assert kernels
    for kernel in kernels:
        exported = run("nm", "-D", "--defined-only", "-j", kernel).stdout.split()
        assert exported == ["ampnn_fks", "ampnn_forward", "ampnn_precise", "ampnn_precise_virtual"]


def test_threads():
    model, momenta = ampnn.load("diphoton-2j"), points(2, 4000)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda part: model(part).value, np.split(momenta, 40)))
    assert_array_equal(np.concatenate(parts), model(momenta).value)


def test_one_call_on_several_threads():
    model, momenta = ampnn.load("diphoton-2j"), points(2, 4001)
    alpha_s = np.linspace(0.1, 0.2, len(momenta))
    alone, shared = (model(momenta, alpha_s=alpha_s, threads=count) for count in (1, 3))
    assert_array_equal([shared.value, shared.error], [alone.value, alone.error])
    spoilt = momenta.copy()
    spoilt[[1234, 1300, 3000]] = np.nan
    with pytest.raises(ampnn.AmpnnError, match="point 1234"):
        model(spoilt, threads=3)
    with pytest.raises(ampnn.AmpnnError, match="threads must be from 1"):
        model(momenta, threads=0)


def test_symmetries_are_exact():
    model, momenta = ampnn.load("diphoton-2j"), points(2, 100)
    value = model(momenta).value
    assert_allclose(model(momenta[:, [1, 0, 3, 2, 5, 4]]).value, value, rtol=1e-12)
    assert_allclose(model(random_frame(3 * momenta, 0)).value * 81, value, rtol=1e-5)
    reordered = ampnn.load("diphoton-2j", "g g -> g a g a")
    assert_allclose(reordered(momenta[:, [0, 1, 4, 2, 5, 3]]).value, value, rtol=1e-12)


@pytest.mark.parametrize(("jets", "median"), [(0, 1e-6), (1, 5e-6), (2, 3.5e-4)])
def test_shipped_models(jets, median):
    name, momenta = f"diphoton-{jets}j", points(jets, 300, seed=7)
    assert (ROOT / "models" / f"{name}.ampnn").stat().st_size < 2e6
    result = ampnn.load(name)(momenta)
    exact = ampnn.exact(diphoton(jets))(momenta).value
    assert result.in_domain.all()
    assert np.median(np.abs(result.value / exact - 1)) < median
    pulls = np.abs(result.value - exact) / result.error
    assert 0.58 < np.mean(pulls < 1) < 0.8
    assert np.mean(pulls < 4) > 0.99


def test_replicas_scatter_by_the_error():
    model, momenta = ampnn.load("diphoton-2j"), points(2, 12).reshape(3, 4, 6, 4)
    result, ratios = model(momenta), model.replica_ratios(momenta)
    assert ratios.shape == (3, 4, model.description.replicas)
    assert_allclose(ratios.mean(axis=-1), 1, rtol=1e-12)
    share = ratios.std(axis=-1) / (result.error / result.value)  # less than 1 at remote points
    assert (np.median(share), share.max()) == pytest.approx((1, 1), rel=1e-9)
