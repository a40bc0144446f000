"""The `precise` method, and what all methods share."""

import json
import os
import sys

import numpy as np
import pytest

import ampnn
from ampnn import AmpnnError
from ampnn.train.settings import PreciseTraining
from ampnn.train.training import train
from kinematics import diphoton, points, random_frame
from support import accuracy_of, dataset_of, refusal, run


def test_accuracy_and_errors_on_fresh_points(study):
    momenta = points(1, 1000, seed=11)
    path = study / "model.ampnn"
    accuracy = accuracy_of(path, momenta, ampnn.exact(diphoton(1))(momenta).value)
    assert accuracy["median_error"] < 2e-3
    assert 0.55 < accuracy["within_one_sigma"] < 0.8
    assert accuracy["within_four_sigma"] > 0.98
    assert accuracy["rank_correlation"] > 0.3
    assert accuracy["outside_domain"] < 0.005
    metadata = ampnn.load(path).metadata
    assert metadata["provenance"]["training_points"] == 2700
    assert metadata["accuracy"]["points"] == 150


def test_the_module_reproduces_the_studys_model_on_one_core(study, tmp_path):
    (dataset,) = study.glob("points-*")
    model = tmp_path / "again.ampnn"
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    arguments = [dataset, "-o", model, "--card", study / "card.yaml"]
    run(*one_core, sys.executable, "-m", "ampnn.train", *arguments)
    assert model.read_bytes() == (study / "model.ampnn").read_bytes()
    assert json.loads(run("ampnn", "info", model).stdout)["process"] == "21 21 -> 22 22 21"


def test_training_on_jax(study, tmp_path):
    (dataset,) = study.glob("points-*")
    model = tmp_path / "jax.ampnn"
    run("ampnn", "train", dataset, "-o", model, "--card", study / "card.yaml", KERAS_BACKEND="jax")
    ours, usual = (ampnn.load(path).metadata for path in (model, study / "model.ampnn"))
    assert ours["checksum"] != usual["checksum"]
    assert ours["accuracy"]["median_error"] < 2 * usual["accuracy"]["median_error"]


def test_a_few_wild_labels_spoil_neither_the_fit_nor_its_errors(tmp_path):
    momenta = points(1, 3000)
    value = ampnn.exact(diphoton(1))(momenta).value
    spoilt = value[:2500].copy()
    spoilt[::100] *= np.resize([1e3, 1e-12, 1.3, 1e30], 25)
    settings = PreciseTraining(layers=(24, 12), steps=1500, batch=128)
    results = []
    for name, labels in [("clean", value[:2500]), ("spoilt", spoilt)]:
        dataset = dataset_of(tmp_path / name, diphoton(1), momenta[:2500], labels)
        train(dataset, tmp_path / "model", settings, 0)
        results.append(accuracy_of(tmp_path / "model", momenta[2500:], value[2500:]))
    clean, robust = results
    assert robust["median_error"] < 1.5 * clean["median_error"] < 2e-3
    assert robust["error_99"] < 2 * clean["error_99"]
    assert 0.55 < robust["within_one_sigma"] < 0.85


def test_copies_of_a_point_count_once(tmp_path):
    momenta = points(0, 100)
    copies = np.concatenate([momenta, momenta[:, [1, 0, 3, 2]], random_frame(momenta, 0)])
    dataset = dataset_of(tmp_path / "points", diphoton(0), copies, np.ones(300))
    with pytest.raises(AmpnnError, match="needs 200 distinct points, but there are 100"):
        train(dataset, tmp_path / "model", PreciseTraining(), 0)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "x"], "must be one of precise, fks, naive"),
        (["--method", "fks", "--steps", 5], "'steps' is a setting of precise, not of fks"),
        (["--method", "fks", "--y-p", 1e-9], "y_p = 1e-09 makes 0 of 2850 points divergent"),
        (["-o", "."], "it is a folder"),
    ],
)
def test_refused_options(options, cause, study, tmp_path):
    (dataset,) = study.glob("points-*")
    assert cause in refusal("train", dataset, "-o", "model", *options, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
