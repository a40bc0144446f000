"""Sampling, importing, training and validating virtual corrections."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import AmpnnError, _core
from ampnn.card import LeptonCard, read_card
from ampnn.card.leptons import LeptonCuts
from ampnn.dataset import Dataset, concatenate
from ampnn.importing.arrays import import_arrays
from ampnn.sampling import sample
from ampnn.train.early_stopping import Callbacks, _Progress
from ampnn.train.settings import AntennaTraining, PreciseTraining
from ampnn.train.training import train
from ampnn.validation import Assessment
from annihilation import (
    LOOP,
    durham,
    events,
    quark_line,
    reference,
    taught_dataset,
    weighted_points,
)
from kinematics import dot, random_frame
from support import DATA, refusal, run

PICOBARN_GEV2 = 3.893793721e8
TABLE = DATA / "madloop_ee_3j.csv"


@pytest.mark.parametrize("partons", [3, 4, 5])
def test_the_papers_cuts(partons):
    everything = LeptonCuts(y_cut=0, resolved_y=0)
    momenta, _ = weighted_points(quark_line(partons), 1500, cuts=everything)
    cuts = LeptonCuts(y_cut=3e-3, resolved_y=0.02, jet_y=2e-3)
    accepted = weighted_points(quark_line(partons), 1500, cuts=cuts)[1] > 0
    p = momenta[:, 2:]
    y = (2 * dot(p[:, :, None], p[:, None]) / 1e6)[:, *np.triu_indices(partons, 1)]
    resolutions = np.array([[*durham(event), 1] for event in p])
    expected = (y.min(axis=1) > 3e-3) & (resolutions[:, 0] > 2e-3) & (resolutions[:, 1] > 0.02)
    assert_array_equal(accepted, expected)
    assert 0.2 < accepted.mean() < 0.99


@pytest.mark.parametrize("partons", [3, 4, 5])
def test_singular_points_have_the_volume_of_phase_space(partons):
    cuts = LeptonCuts(y_cut=0.02, resolved_y=0)
    (_, flat), (momenta, singular) = (
        weighted_points(quark_line(partons), 400_000, cuts=cuts, flat=flat) for flat in (1, 0)
    )
    _core.check_momenta(_core.Process(quark_line(partons)), momenta[singular > 0])
    error = np.hypot(flat.std(), singular.std()) / np.sqrt(len(flat))
    assert (
        abs(flat.mean() - singular.mean())
        < 4 * error
        < {3: 0.02, 4: 0.1, 5: 0.3}[partons] * flat.mean()
    )
    if partons == 3:
        assert flat.max() == pytest.approx(PICOBARN_GEV2 / (512 * np.pi**3))


def test_sampled_scales_and_energies(tmp_path):
    collider = {"energy": 100, "energy_spread": 0.1}
    card = LeptonCard(process=quark_line(3), collider=collider, sampling={"points": 4000})
    sample(card, tmp_path / "points")
    points = concatenate(list(Dataset(tmp_path / "points")))
    energy = 2 * points.momenta[:, 0, 0]
    quantiles = [0, 0.25, 0.5, 1]
    assert_allclose(np.quantile(energy, quantiles), [90, 95, 100, 110], atol=0.6)
    logarithms = np.log(points.mu / energy) / np.log(4)
    assert_allclose(np.quantile(logarithms, quantiles), [-1, -0.5, 0, 1], atol=0.06)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("process: e- e+ -> j j j", "jets need jet_y"),
        ("process: e- e+ -> j j j\ncuts: {jet_y: 0.01, y_cut: 0.01}", "infrared-safe"),
        ("process: e- e+ -> j j", "3, 4 or 5 jets"),
        ("process: e- e+ -> d d~ g\ngeneration: {events: 5}", "needs all flavours"),
        ("process: e- e+ -> d d~ g\ncuts: {jet_pt: 5}", "unknown key 'jet_pt'"),
        ("process: e- e+ -> d d~ g\ncuts: {y_cut: 0}", "at least 1e-8"),
        ("process: e- e+ -> d d~ g\ntraining: {method: fks}", "precise, antenna, naive"),
        ("process: g g -> a a g\ntraining: {method: antenna}", "precise, fks, naive"),
        ("process: u u~ -> e- e+ g", "only for e\\+ e- -> massless partons"),
    ],
)
def test_bad_cards(tmp_path, text, cause):
    (tmp_path / "card.yaml").write_text(text)
    with pytest.raises(AmpnnError, match=cause):
        read_card(tmp_path / "card.yaml")


def test_jets_stand_for_every_subprocess():
    card = LeptonCard(process="E+ e- > J 93 j j [mz=91]", cuts={"jet_y": 0.01})
    assert LeptonCard(process=card.process, cuts={"jet_y": 0.01}) == card
    lightest = [_core.Process(process) for process in card.subprocesses]
    for first in range(1, 6):
        for second in ["g g", *(f"{q} -{q}" for q in range(1, 6))]:
            wanted = _core.Process(f"e- e+ -> {first} -{first} {second}")
            assert sum(_core.serves_legs(each, wanted) for each in lightest) == 1


def test_import_takes_values_to_the_default_couplings(tmp_path):
    expected = reference("ee-3j")
    import_arrays(TABLE, quark_line(3), tmp_path / "table")
    ratio = np.linspace(0.8, 1.3, len(expected))
    arrays = {name: ratio * getattr(expected, name) for name in ("value", "single_pole", "born")}
    arrays["born"] *= 4
    np.savez(
        tmp_path / "a.npz",
        momenta=expected.momenta,
        MuR=expected.mu,
        alphaS=0.118 * ratio,
        **arrays,
    )
    import_arrays(tmp_path / "a.npz", quark_line(3), tmp_path / "a", alpha=2 * _core.DEFAULT_ALPHA)
    for name in ("table", "a"):
        columns = Dataset(tmp_path / name).labelled()[0].columns()
        assert columns.keys() == expected.columns().keys()
        for key, column in expected.columns().items():
            assert_allclose(columns[key], column, rtol=1e-12)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda a: a.pop("mu"), "need their scale"),
        (lambda a: a.update(mu=a["mu"] ** 2), "not squared"),
        (lambda a: a.update(double_pole=np.full(300, -17 / 3)), f"up to {1 / LOOP:.6g} times"),
        (lambda a: a.update(momenta=a["momenta"][:, [0, 1, 4, 2, 3]]), "order of the legs"),
        (lambda a: a.update(born=-a["born"]), "the born is -"),
    ],
)
def test_import_refuses_wrong_labels(tmp_path, change, cause):
    arrays = reference("ee-3j").columns()
    change(arrays)
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(AmpnnError, match=cause):
        import_arrays(tmp_path / "a.npz", quark_line(3), tmp_path / "points")
    assert not (tmp_path / "points").exists()


def test_precise_learns_from_few_exact_points(tmp_path):
    import_arrays(TABLE, quark_line(3), tmp_path / "points")
    settings = PreciseTraining(steps=600, batch=128, layers=(16, 8))
    train(Dataset(tmp_path / "points"), tmp_path / "m.ampnn", settings, 1)
    fresh = taught_dataset(tmp_path / "fresh", "ee-3j", 500).labelled()[0]
    accuracy = Assessment.of(ampnn.load(tmp_path / "m.ampnn"), fresh).accuracy()
    assert accuracy["median_error"] < 0.01
    assert accuracy["pole_error_99"] < 1e-7


def test_two_quark_lines_keep_their_symmetries():
    def features(process, momenta):
        return _core.colour_orders(_core.Process(process), 5, momenta)[0]

    for process, order in [("d d~ d d~ g", [4, 3, 2, 5, 6]), ("u u~ d d~ g", [2, 3, 4, 5, 6])]:
        process = f"e- e+ -> {process}"
        momenta = events(process, 50)
        expected = features(process, momenta)
        assert_allclose(features(process, momenta[:, [0, 1, *order]]), expected, atol=1e-5)
        conjugate = momenta[:, [1, 0, 3, 2, 5, 4, 6]] * [1, -1, -1, -1]
        assert_allclose(features(process, conjugate), expected, atol=1e-5)
        assert not np.allclose(features(process, momenta[:, [0, 1, 3, 2, 4, 5, 6]]), expected)


def test_antenna_beats_naive_and_both_work_in_any_frame(paper_models):
    points, errors = reference("ee-4j"), {}
    inside = points[np.abs(np.log(points.mu / 1000)) < 1.3]
    for method in ("antenna", "naive"):
        model = ampnn.load(paper_models / f"{method}.ampnn")
        accuracy = Assessment.of(model, inside).accuracy()
        errors[method] = accuracy["median_error"]
        assert accuracy["pole_median_error"] < 0.01
        moved = model(random_frame(inside.momenta, 1), mu=inside.mu)
        assert np.median(np.abs(moved.value - inside.value)) < 2 * errors[method]
        assert not model(inside.momenta, mu=8000.0).in_domain.any()
    assert errors["antenna"] < min(errors["naive"] / 1.5, 0.05)


def test_the_three_callbacks():
    callbacks = Callbacks(plateau_epochs=2, plateau_factor=0.5, least_ratio=0.9, ratio_epochs=3)
    progress, networks = _Progress(3, AntennaTraining(patience=5), callbacks), np.arange(3)
    running = []
    for epoch in range(7):
        # The first keeps improving, the second is stuck, and the third overfits from epoch 1 on.
        monitor, ratio = np.array([-epoch, 1, -epoch]), np.array([1, 1, 0.8 if epoch else 1])
        progress.record(networks, monitor, ratio)
        running.append(progress.running())
    assert_array_equal(np.sum(running, axis=0), [7, 5, 3])
    assert_allclose(progress.rates[:2], [1e-3, 1e-3 / 8])


def test_validation_report(tmp_path, paper_models):
    import_arrays(DATA / "openloops_ee_4j.csv", quark_line(4), tmp_path / "points")
    models = ["ee-4j", *sorted(paper_models.glob("*.ampnn"))]
    run("ampnn", "validate", *models, tmp_path / "points", "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    for title in ("Errors of all points", "against the Born", "Scale trajectories", "at 2 √s"):
        assert title in page
    assert page.count("The replicas&#39; cross sections") == 2 * len(models)
    points = reference("ee-4j")
    k = ampnn.load("ee-4j")(points.momenta, mu=2000.0).value
    stated = float(page.split('<td>2 √s</td><td class="number">')[1].split("<")[0])
    assert stated == pytest.approx(np.average(k, weights=points.born), abs=1e-3)


def test_methods_name_what_they_lack(tmp_path):
    points = reference("ee-3j")
    np.savez(tmp_path / "a.npz", momenta=points.momenta, value=points.value, mu=points.mu)
    import_arrays(tmp_path / "a.npz", quark_line(3), tmp_path / "points")
    for settings, cause in [(PreciseTraining(), "no single poles"), (AntennaTraining(), "Born")]:
        with pytest.raises(AmpnnError, match=cause):
            train(Dataset(tmp_path / "points"), tmp_path / "m.ampnn", settings, 1)
    options = ["-o", tmp_path / "m.ampnn", "--method", "fks"]
    assert "for a virtual correction" in refusal("train", tmp_path / "points", *options)
