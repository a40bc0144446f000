import json
import sys

import numpy as np
import pytest

import ampnn
from ampnn import AmpnnError
from ampnn.card import Training
from ampnn.dataset import Dataset, Points, label_metadata, write_dataset
from ampnn.train.precise import train
from ampnn.validation import measure_accuracy
from kinematics import diphoton, points, random_frame
from support import DATA, refusal, run


def dataset_of(folder, momenta, value):
    folder.mkdir()
    write_dataset(folder, diphoton(0), Points(momenta, value=value), {}, label_metadata("test", 5))
    return Dataset(folder)


def test_accuracy_and_errors_on_fresh_points(study):
    momenta = points(1, 400, seed=11)
    model = ampnn.load(study / "model.ampnn")
    accuracy = measure_accuracy(model, momenta, ampnn.exact(diphoton(1))(momenta).value)
    assert accuracy["median_error"] < 1e-2
    assert 0.5 < accuracy["within_one_sigma"] < 0.85
    assert accuracy["outside_domain"] < 0.02
    assert model.metadata["provenance"]["training_points"] == 2700
    assert model.metadata["accuracy"]["points"] == 150


def test_the_module_reproduces_the_studys_model(study, tmp_path):
    (dataset,) = study.glob("points-*")
    model = tmp_path / "again.ampnn"
    run(sys.executable, "-m", "ampnn.train", dataset, "-o", model, "--card", study / "card.yaml")
    assert model.read_bytes() == (study / "model.ampnn").read_bytes()
    assert json.loads(run("ampnn", "info", model).stdout)["process"] == "21 21 -> 22 22 21"


def test_validate(study, tmp_path):
    (dataset,) = study.glob("points-*")
    assert (
        "on 20 points"
        in run("ampnn", "validate", study / "model.ampnn", DATA / "format-1-dataset").stdout
    )
    assert "was trained on" in refusal("validate", study / "model.ampnn", dataset)
    run("ampnn", "sample", study / "card.yaml", "--points", 10, "-o", tmp_path)
    run("ampnn", "label", tmp_path)
    assert "was trained on" in refusal("validate", study / "model.ampnn", tmp_path)
    assert "not for 21 21 -> 22 22 21" in refusal("validate", "diphoton-0j", dataset)


def test_a_few_wild_labels_do_not_spoil_the_fit(tmp_path):
    momenta = points(0, 1200)
    value = ampnn.exact(diphoton(0))(momenta).value
    spoilt = np.where(np.arange(1000) % 100 == 0, 1000, 1) * value[:1000]
    settings = Training(layers=(16, 16), shared_layers=1, steps=1000, batch=128)
    train(dataset_of(tmp_path / "points", momenta[:1000], spoilt), tmp_path / "model", settings, 0)
    accuracy = measure_accuracy(ampnn.load(tmp_path / "model"), momenta[1000:], value[1000:])
    assert accuracy["median_error"] < 1e-3


def test_copies_of_a_point_count_once(tmp_path):
    momenta = points(0, 100)
    copies = np.concatenate([momenta, momenta[:, [1, 0, 3, 2]], random_frame(momenta, 0)])
    with pytest.raises(AmpnnError, match="needs 200 distinct points, but there are 100"):
        train(
            dataset_of(tmp_path / "points", copies, np.ones(300)), tmp_path / "model", Training(), 0
        )
    assert not (tmp_path / "model").exists()


def test_refused_options(study, tmp_path):
    (dataset,) = study.glob("points-*")
    assert "method: Input should be 'precise'" in refusal(
        "train", dataset, "-o", tmp_path / "m", "--method", "x"
    )
    assert "it is a folder" in refusal("train", dataset, "-o", tmp_path)
