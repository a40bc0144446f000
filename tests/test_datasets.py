"""Sampling and labelling."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ampnn
from ampnn import AmpnnError, _core
from ampnn.card import Card
from ampnn.dataset import Dataset, Points, concatenate, read_shard, write_dataset, write_shard
from ampnn.labelling import label
from ampnn.sampling import sample
from ampnn.workers import Workers
from kinematics import BASELINE, add_soft_gluon, diphoton, points
from support import REFERENCE_CROSS_SECTIONS, ROOT, refusal, run

PROCESS = diphoton(1)


def sampled(folder, jets=1, count=1200, **settings):
    grid = settings.pop("grid", "mixed")
    defaults = {"collider": {"energy": 1000}, "sampling": {"points": count, "grid": grid}}
    sample(Card(process=diphoton(jets), **defaults | settings), folder)
    return Dataset(folder)


def surrogate_cross_section(dataset, jets):
    drawn = concatenate(list(dataset))
    terms = drawn.weight * ampnn.load(f"diphoton-{jets}j")(drawn.momenta).value
    return terms.sum(), np.sqrt(np.sum(terms**2))


@pytest.mark.parametrize(("jets", "grid"), [(1, "unit"), (1, "vegas"), (2, "vegas"), (2, "mixed")])
def test_weights_give_the_reference_cross_section(jets, grid, tmp_path):
    dataset = sampled(tmp_path / "points", jets, 150_000, grid=grid)
    momenta = concatenate(list(dataset)).momenta
    assert len(momenta) == 150_000
    assert BASELINE.to_core().accept(_core.Process(dataset.process), momenta).all()
    value, error = surrogate_cross_section(dataset, jets)
    assert error < 0.015 * value
    assert abs(value - REFERENCE_CROSS_SECTIONS[jets]) < 3 * np.hypot(error, 0.006 * value)


def test_sampling_follows_the_seed(tmp_path):
    identities = [
        sampled(tmp_path / str(index), count=50, seed=seed).metadata["identity"]
        for index, seed in enumerate([1, 1, 2])
    ]
    assert identities[0] == identities[1] != identities[2]


def test_cuts_that_nothing_passes(tmp_path):
    with pytest.raises(AmpnnError, match="only 0 of 2000000 points pass the cuts"):
        sampled(tmp_path / "points", cuts={"separation": 30})
    assert not list(tmp_path.iterdir())


def test_recording_a_sherpa_card(tmp_path):
    # The card names a model that is yet to be trained, and a file of its own.
    card, selectors = (ROOT / "Run.dat.example").read_text().split("(selector){")
    (tmp_path / "My Run.dat").write_text(
        card.replace("# NN_MODEL", "SELECTORFILE Cuts.dat; LOG_FILE my.log; NN_MODEL")
    )
    (tmp_path / "Cuts.dat").write_text(selectors.replace("}(selector)", ""))
    run(
        "ampnn",
        "sample",
        "--sherpa-card",
        "My Run.dat",
        "--points",
        60000,
        "-o",
        "points",
        cwd=tmp_path,
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Cuts.dat", "My Run.dat", "points"]
    dataset = Dataset(tmp_path / "points")
    momenta = concatenate(list(dataset)).momenta
    assert momenta.shape == (60000, 5, 4)
    assert BASELINE.to_core().accept(_core.Process(dataset.process), momenta).all()
    value, error = surrogate_cross_section(dataset, 1)
    assert error < 0.03 * value
    assert abs(value - REFERENCE_CROSS_SECTIONS[1]) < 3 * error


def test_labelling_resumes_and_ignores_the_number_of_workers(tmp_path):
    dataset = sampled(tmp_path / "one")
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    with pytest.raises(AmpnnError, match="not fully labelled"):
        dataset.labelled()
    label(dataset, Workers(jobs=1))
    labelled, value = Dataset(tmp_path / "one").labelled()
    assert_array_equal(value[-5:], ampnn.exact(PROCESS)(labelled.momenta[-5:]).value)

    finished = shutil.copy(dataset.shards[0], tmp_path / "two")
    before = (tmp_path / "two" / dataset.shards[0].name).stat().st_ino
    run("ampnn", "label", tmp_path / "two", "--jobs", 2)
    assert (tmp_path / "two" / finished).stat().st_ino == before
    assert_array_equal(Dataset(tmp_path / "two").labelled()[1], value)
    facts = json.loads(run("ampnn", "info", tmp_path / "two").stdout)
    value, error = facts["cross_section_pb"]
    assert abs(value - REFERENCE_CROSS_SECTIONS[1]) < 3 * error < value / 2


def test_unstable_points_are_left_out(tmp_path):
    momenta = np.concatenate([points(2, 2), add_soft_gluon(points(1, 1), 1e-12)])
    write_dataset(tmp_path, diphoton(2), Points(momenta), {})
    assert "1 points are numerically unstable" in run("ampnn", "label", tmp_path).stdout
    assert_array_equal(Dataset(tmp_path).labelled()[0].momenta, momenta[:2])


def test_damaged_datasets(tmp_path):
    dataset = sampled(tmp_path / "points")
    shard = dataset.shards[1]
    original = shard.read_bytes()
    drawn, metadata = read_shard(shard)
    damage = {
        "is missing": shard.unlink,
        "is corrupt": lambda: shard.write_bytes(original[:9000] + b"oops" + original[9004:]),
        "another dataset": lambda: write_shard(shard, drawn, metadata | {"identity": "0"}),
        "format version 2": lambda: write_shard(shard, drawn, metadata | {"format_version": 2}),
    }
    for cause, spoil in damage.items():
        spoil()
        with pytest.raises(AmpnnError, match=f"{shard.name}' .*{cause}"):
            list(dataset)
    assert "is not a dataset" in refusal("label", tmp_path)
