"""The methods of arXiv:2106.09474."""

from itertools import combinations

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import _core
from ampnn.train.early_stopping import Callbacks, fit_until_stopped
from ampnn.train.fks import squared_error
from ampnn.train.network import dense_kernels
from ampnn.train.settings import FksTraining, NaiveTraining
from ampnn.train.training import train
from kinematics import boost, diphoton, dot, points
from support import accuracy_of, dataset_of

PROCESS = _core.Process(diphoton(1))


@pytest.fixture(scope="module")
def labelled():
    momenta = points(1, 4500, seed=3)
    return momenta, ampnn.exact(diphoton(1))(momenta).value


@pytest.fixture(scope="module")
def fks_model(labelled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fks")
    dataset = dataset_of(folder / "points", diphoton(1), *(array[:4000] for array in labelled))
    settings = FksTraining(replicas=3, epochs=150, batch=64, learning_rate=3e-3)
    train(dataset, folder / "model", settings, 0)
    return folder / "model"


def test_the_partition_is_the_papers(labelled):
    momenta = labelled[0][:50]
    s = np.array([dot(momenta[:, i], momenta[:, j]) for i, j in combinations(range(5), 2)]).T
    assert_allclose(_core.smallest_y(PROCESS, momenta), s.min(axis=1) / s[:, 0], rtol=1e-12)
    weights = 1 / s[:, 1:] / np.sum(1 / s[:, 1:], axis=1, keepdims=True)
    assert_allclose(_core.fks_weights(PROCESS, momenta), weights, rtol=1e-10)


def test_fks_fits_both_regions(fks_model, labelled):
    """On the training points, of which too few are divergent for a fit to generalise."""
    momenta, value = (array[:4000] for array in labelled)
    model = ampnn.load(fks_model)
    y_p = model.metadata["provenance"]["training"]["y_p"]
    divergent = _core.smallest_y(PROCESS, momenta) < y_p
    assert 0.02 < divergent.mean() < 0.08
    ours = model(momenta).value
    for region in (divergent, ~divergent):
        assert np.corrcoef(ours[region], value[region])[0, 1] > 0.7
    assert ours[~divergent].sum() == pytest.approx(value[~divergent].sum(), rel=0.05)
    assert ours[divergent].sum() == pytest.approx(value[divergent].sum(), rel=0.4)


def test_another_frame_or_energy_is_outside_an_fks_domain(fks_model, labelled):
    model, momenta = ampnn.load(fks_model), labelled[0][4000:]
    assert model(momenta).in_domain.mean() > 0.98
    assert not model(boost(momenta, np.array([2.0, 1, 0, 0]))).in_domain.any()
    assert not model(100 * momenta).in_domain.any()


def test_fks_through_blha_in_another_leg_order(fks_model, labelled, olp_client):
    momenta = labelled[0][:200]
    result = ampnn.load(fks_model)(momenta)
    order = f"Extra AmpnnModel {fks_model}\n21 21 -> 21 22 22"
    served = olp_client(order, momenta[:, [0, 1, 4, 2, 3]])[0]
    assert_array_equal(served[result.in_domain], result.value[result.in_domain])


@pytest.mark.parametrize(
    "choices", [{}, {"scaling": "minmax", "layers": (30, 60, 30)}, {"loss": "msle"}], ids=str
)
def test_naive_and_the_choices_of_appendix_a(choices, tmp_path):
    momenta = points(0, 2500)
    value = ampnn.exact(diphoton(0))(momenta).value
    dataset = dataset_of(tmp_path / "points", diphoton(0), momenta[:2000], value[:2000])
    settings = NaiveTraining(replicas=2, epochs=150, batch=64, learning_rate=3e-3, **choices)
    train(dataset, tmp_path / "model", settings, 0)
    assert accuracy_of(tmp_path / "model", momenta[2000:], value[2000:])["median_error"] < 0.05
    expected = "relu" if "scaling" in choices else "tanh"
    assert ampnn.load(tmp_path / "model").metadata["activation"] == expected


@pytest.mark.parametrize("loss", ["mse", "msle"])
def test_a_replica_trains_as_in_keras_fit(loss):
    """With one batch an epoch, shuffling has no effect. The noise makes the fit stop early."""
    rng = np.random.default_rng(5)
    x = rng.normal(size=(40, 4))
    y = 5 + np.sin(x[:, 0]) + rng.normal(size=40)
    settings = NaiveTraining(replicas=4, layers=(12,), learning_rate=0.02, patience=8, loss=loss)
    objective = squared_error(y[:, None], np.array([5.0]), loss == "msle")
    ours = fit_until_stopped("test", x, objective, settings, np.random.default_rng(0), Callbacks())

    rng = np.random.default_rng(0)
    orders = rng.permuted(np.tile(np.arange(40, dtype=np.int32), (4, 1)), axis=1)
    starts = dense_kernels([4, 12, 1], 4, rng)
    for replica in (0, 3):
        layers = [keras.layers.Dense(12, "tanh"), keras.layers.Dense(1)]
        model = keras.Sequential([keras.Input((4,)), *layers, keras.layers.Rescaling(1, 5)])
        model.set_weights([part for k in starts for part in (k[replica, :-1], k[replica, -1])])
        model.compile(keras.optimizers.Adam(0.02), loss)
        held, rows = np.split(orders[replica], [8])
        stop = keras.callbacks.EarlyStopping(patience=8, restore_best_weights=True)
        options = {"epochs": 500, "callbacks": [stop], "verbose": 0}
        model.fit(x[rows], y[rows], validation_data=(x[held], y[held]), **options)
        assert stop.stopped_epoch > 0
        assert_allclose(ours[0][0, replica, :-1], model.get_weights()[0], atol=1e-4)
