"""`ampnn validate` and its report."""

import re
import shutil

import numpy as np
import pytest
from scipy.stats import spearmanr

import ampnn
from ampnn.dataset import Dataset
from ampnn.validation import cross_sections, validate
from kinematics import dot
from support import DATA, ROOT, edit_model, read_model, refusal, run


@pytest.fixture(scope="module")
def fresh(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    run("ampnn", "sample", study / "card.yaml", "--seed", 2, "--points", 1000, "-o", folder)
    run("ampnn", "label", folder)
    return Dataset(folder)


def test_the_figures_are_what_they_say(fresh, tmp_path):
    shipped = ROOT / "models" / "diphoton-1j.ampnn"
    higher = {"output.mean": read_model(shipped)[0]["output.mean"] + np.log(1.02)}
    names = ["diphoton-1j", str(edit_model(shipped, tmp_path / "biased", higher))]
    good, biased = validate(names, fresh).values()
    points, exact = fresh.labelled()
    result = ampnn.load(shipped)(points.momenta)
    correlation = spearmanr(result.error / result.value, np.abs(result.value / exact - 1))[0]
    assert good.accuracy()["rank_correlation"] == pytest.approx(correlation)
    assert biased.accuracy()["median_error"] == pytest.approx(0.02, rel=1e-3)
    assert biased.accuracy()["within_four_sigma"] < 0.01

    photons = points.momenta[:, 2:4]
    selections = [
        exact > 0,
        np.hypot(photons[..., 1], photons[..., 2]).min(axis=1) > 50,
        2 * dot(photons[:, 0], photons[:, 1]) > 50**2,
    ]
    rows = cross_sections([good, biased], fresh)
    assert rows[0].exact == pytest.approx(fresh.cross_section())
    for row, selected in zip(rows, selections, strict=True):
        assert row.exact[0] == pytest.approx(np.sum((points.weight * exact)[selected]))
        assert abs(row.shifts[0].value) < 4 * row.shifts[0].error < 1e-4
        assert row.shifts[1].value == pytest.approx(0.02, rel=1e-3)


def test_models_side_by_side(study, fresh, tmp_path):
    awkward = shutil.copy(DATA / "format-1.ampnn", tmp_path / "<b>$_$.ampnn")
    models = [study / "model.ampnn", "diphoton-1j", awkward]
    lines = run("ampnn", "validate", *models, fresh.folder, "-o", tmp_path / "page").stdout
    assert re.search(r"^diphoton-1j: median error \S+e-06 .* on 1000 points", lines, re.MULTILINE)
    page = (tmp_path / "page").read_text("utf-8")
    assert "<b>" not in page
    for part in ("&lt;b&gt;$_$", "photon pT &gt; 50 GeV", "Pulls", "The divergent region"):
        assert part in page
    assert page.count("<figcaption>Error by beam") == 3


def test_a_few_points_without_weights(study, tmp_path):
    points, value = Dataset(DATA / "format-1-dataset").labelled()
    np.savez(tmp_path / "few.npz", momenta=points.momenta[:3], value=value[:3])
    run("ampnn", "import", "few.npz", "--process", "g g -> a a g", "-o", "few", cwd=tmp_path)
    command = ["validate", study / "model.ampnn", "few", "-o", "page"]
    first, _ = run("ampnn", *command, cwd=tmp_path).stdout.splitlines()
    assert re.match("median error .* on 3 points", first)
    assert "plain sums of |M|²" in (tmp_path / "page").read_text("utf-8")


def test_refusals(study, tmp_path):
    (dataset,) = study.glob("points-*")
    assert "was trained on" in refusal("validate", study / "model.ampnn", dataset)
    run("ampnn", "sample", study / "card.yaml", "--points", 10, "-o", tmp_path)
    run("ampnn", "label", tmp_path)
    assert "was trained on" in refusal("validate", study / "model.ampnn", tmp_path)
    assert "not for 21 21 -> 22 22 21" in refusal("validate", "diphoton-0j", dataset)
