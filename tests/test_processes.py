"""Processes beyond massless diphotons: massive legs, massive loops and quarks."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import AmpnnError, _core
from ampnn.card import Card
from ampnn.dataset import Dataset, concatenate
from ampnn.external.settings import find_madgraph
from ampnn.histograms import YodaFile
from ampnn.providers import coupling_factor, envelope
from ampnn.sampling import sample
from ampnn.simulation.cards import run_card
from ampnn.simulation.generation import read_results
from ampnn.simulation.rivet import analyse
from kinematics import UNUSUAL, diphoton, dot, points, points_of, random_frame
from support import DATA, ROOT, accuracy_of, event_table, read_points, refusal, run

QUICK = ["PSI_NOPT=4", "PSI_MAXOPT=2", "PSI_ITMIN=2000", "INTEGRATION_ERROR=0.1"]


@pytest.mark.parametrize(
    ("text", "canonical", "powers", "is_loop_induced"),
    [
        ("g g > a a g [Top]", "21 21 -> 22 22 21 [mt=173]", (3, 2), True),
        (
            "g g -> h g [ MT = 172.5, mh=120 ]",
            "21 21 -> 25 21 [mh=120 mt=172.5 mw=80.419 mz=91.188]",
            (3, 1),
            True,
        ),
        ("u g -> H u", "2 21 -> 25 2 [mh=125 mt=173 mw=80.419 mz=91.188]", (3, 1), True),
        ("g g -> W+ W-", "21 21 -> 24 -24 [mh=125 mt=173 mw=80.419 mz=91.188]", (2, 2), True),
        ("d d~ -> a a g", "1 -1 -> 22 22 21 [mt=173]", (1, 2), False),
    ],
)
def test_what_follows_from_a_process(text, canonical, powers, is_loop_induced):
    process = _core.Process(text)
    assert str(process) == canonical == str(_core.Process(canonical))
    assert (process.alpha_s_power, process.alpha_power) == powers
    assert process.is_loop_induced == is_loop_induced


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("g g -> W+ g", "does not conserve charge"),
        ("H g -> H g", "incoming legs must be massless"),
        ("e+ e- -> a a", "at least two quarks or gluons"),
        ("g g -> a a [mh=125]", "'mh' is not one of its constants, which are top or mt"),
        ("g g -> H g [mt=-1]", "mt needs a positive number"),
        ("g g -> H g [mt=173", "closing bracket"),
        ("g g -> H g [mw=95]", "mw must be below mz"),
    ],
)
def test_invalid_processes(text, cause):
    with pytest.raises(AmpnnError, match=cause):
        _core.Process(text)


@pytest.mark.parametrize("jets", [0, 1, 2])
def test_top_loop_agrees_with_madloop(jets):
    momenta, expected = read_points(DATA / f"madloop_diphoton_top_{jets}j.csv")
    result = ampnn.exact(diphoton(jets) + " [mt=173]")(momenta)
    assert result.in_domain.all()
    assert_allclose(result.value, expected, rtol=1e-5)
    assert np.max(expected / ampnn.exact(diphoton(jets))(momenta).value) > 1.2


def test_a_light_top_is_a_sixth_flavour():
    momenta = points(1, 10)
    ratio = ampnn.exact("g g -> a a g [mt=0.01]")(momenta).value
    assert_allclose(ratio / ampnn.exact(diphoton(1))(momenta).value, (15 / 11) ** 2, rtol=1e-4)


@pytest.mark.parametrize(
    ("process", "other", "order"),
    [
        ("g g -> H g g", "g g -> g H g", [1, 0, 4, 2, 3]),
        ("u g -> H u g", "g u -> g u H", [1, 0, 4, 3, 2]),
        ("g g -> Z Z g", "g g -> Z Z g", [0, 1, 3, 2, 4]),
    ],
)
def test_features_keep_the_symmetries_and_see_the_scale(process, other, order):
    momenta = points_of(process, 200)
    features, logarithms, bounded = _core.features(_core.Process(process), momenta)
    moved = random_frame(momenta[:, order], seed=1)
    again = _core.features(_core.Process(other), moved)
    assert_allclose(again[0], features, atol=1e-7)
    assert_allclose(again[2], bounded, atol=1e-3)
    assert_allclose(envelope(other, moved), envelope(process, momenta), rtol=1e-7)
    assert np.abs(bounded).max() <= 1 + 1e-6
    s = 2 * dot(momenta[:, 0], momenta[:, 1])
    assert_allclose(features[:, logarithms - 1], np.log(s / 346**2))


@pytest.mark.parametrize(
    ("process", "grid"),
    [
        ("g g -> H g g", "unit"),
        ("g g -> Z a a", "vegas"),
        ("u g -> H u", "vegas"),
        ("g g -> Z H g [mh=200]", "mixed"),
    ],
)
def test_sampler_and_sherpa_integrate_alike(process, grid, tmp_path):
    collider = {"energy": 3000, "scale": "m_aa" if "a a" in process else "ht"}
    sampling = {"points": 60_000, "grid": grid}
    card = Card(process=process, collider=collider, cuts=UNUSUAL, sampling=sampling)
    sample(card, tmp_path / "points")
    drawn = concatenate(list(Dataset(tmp_path / "points")))
    terms = drawn.weight * envelope(card.process, drawn.momenta) * coupling_factor(card.process)
    (tmp_path / "Run.dat").write_text(run_card(card, "envelope"))
    log = run("Sherpa", "EVENTS=0", "INTEGRATION_ERROR=0.01", "PSI_NOPT=10", cwd=tmp_path).stdout
    value, error = map(float, re.search(r"__NN\w+ : (\S+) pb \+- \( (\S+) pb", log).groups())
    assert abs(terms.sum() - value) < 3 * np.hypot(error, np.sqrt(np.sum(terms**2))) < 0.06 * value


@pytest.mark.parametrize("process", ["u g -> H u g", "g g -> H d d~", "d~ u -> H d~ u"])
def test_quarks_get_a_colour_flow_that_showers(process, tmp_path):
    generation = {"events": 20, "shower": True, "exact_weights": False, "weighted": True}
    (tmp_path / "Run.dat").write_text(
        run_card(Card(process=process, generation=generation), "envelope")
    )
    log = run("Sherpa", *QUICK, "EVENT_OUTPUT=LHEF[events]", "SP_SET_COLORS=1", cwd=tmp_path).stdout
    assert not re.search("New events|Retried events", log)
    events = re.findall(r"<event.*\n.*\n([^<]*)", (tmp_path / "events.lhe").read_text())
    assert len(events) == 20
    for event in events:
        code, status, colour, anticolour = np.loadtxt(event.splitlines(), usecols=[0, 1, 4, 5]).T
        assert_array_equal(colour > 0, (code == 21) | ((code > 0) & (code < 6)))
        assert_array_equal(anticolour > 0, (code == 21) | (code < 0))
        opened, closed = np.where(status > 0, [colour, anticolour], [anticolour, colour])
        assert sorted(opened) == sorted(closed)
        assert not np.any((opened == closed) & (opened > 0))


@pytest.fixture(scope="module")
def top_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("top")
    (folder / "card.yaml").write_text("""
        process: g g -> a a [mt=100]
        collider: {energy: 3000}
        cuts: {leading_photon_pt: 70, photon_pt: 70}
        sampling: {points: 4000}
        training: {steps: 3000, batch: 256, layers: [24, 24, 12]}
        generation: {events: 1000, integration_error: 0.02}
    """)
    run("ampnn", "run", folder / "card.yaml", "-o", folder)
    return folder


def test_a_study_with_a_top_loop(top_study):
    (events,), (drawn,) = top_study.glob("events-*"), top_study.glob("points-*")
    summary, ratios = read_results(events)
    value, error = Dataset(drawn).cross_section()
    assert abs(summary.integration[0] - value) < 3 * np.hypot(error, summary.integration[1])
    assert np.median(np.abs(ratios - 1)) < 1e-3
    assert "and a top quark of 100 GeV" in (top_study / "report.html").read_text("utf-8")

    # The threshold is in the cuts, so a model that did not see the scale would be far off.
    model = ampnn.load(top_study / "model.ampnn", diphoton(0))
    momenta = Dataset(drawn).labelled()[0].momenta[:500] * 1.3
    exact = ampnn.exact(model.process)(momenta).value
    assert accuracy_of(top_study / "model.ampnn", momenta, exact)["median_error"] < 1e-3
    assert np.median(np.abs(exact / ampnn.exact(diphoton(0))(momenta).value - 1)) > 0.1


def test_a_model_refuses_other_constants(top_study, tmp_path):
    model = top_study / "model.ampnn"
    with pytest.raises(AmpnnError, match=r"trained for .*\[mt=100\], not for .*\[mt=173\]"):
        ampnn.load(model, "g g -> a a [top]")
    (tmp_path / "card.yaml").write_text("process: g g -> a a")
    command = ["generate", tmp_path / "card.yaml", "-o", tmp_path / "events", "--model", model]
    assert "is for 21 21 -> 22 22 [mt=100], not for" in refusal(*command)
    (drawn,) = top_study.glob("points-*")
    assert "[mt=100]" in refusal("validate", "diphoton-0j", drawn)

    card = run_card(Card(process=diphoton(0)), str(model))
    causes = {"NN_TOP_LOOP 0": "[mt=100], not for", "": "mass(6) is 173.21, but"}
    for setting, cause in causes.items():
        (tmp_path / "Run.dat").write_text(card.replace("NN_TOP_LOOP 0", setting))
        assert cause in run("Sherpa", cwd=tmp_path, check=False).stdout


def test_the_bosons_analysis_keeps_sherpas_events(tmp_path):
    generation = {"events": 500, "exact_weights": False, "weighted": True}
    card = Card(process="g g -> Z a g g", cuts=UNUSUAL, generation=generation)
    (tmp_path / "Run.dat").write_text(run_card(card, "envelope"))
    run("Sherpa", *QUICK, cwd=tmp_path)
    analyse(card, tmp_path / "events.hepmc", tmp_path / "out.yoda", tmp_path / "log")
    histograms, events = YodaFile(tmp_path / "out.yoda"), event_table(tmp_path / "events.hepmc")
    total = events["cross section"][-1, 0]
    paths = {path.rpartition("/")[2]: path for path in histograms.paths}
    assert histograms.histogram(paths["xs"]).values[0] == pytest.approx(total)

    system = events["momenta"][:, 2:4].sum(axis=1)
    found = histograms.histogram(paths["m_system"])
    edges = np.r_[found.low, found.high[-1]]
    expected = np.histogram(np.sqrt(dot(system, system)), edges, weights=events["Weight"])[0]
    assert_allclose(found.values * np.diff(edges), expected * total / events["Weight"].sum())


@pytest.mark.slow
@pytest.mark.skipif(find_madgraph() is None, reason="mg5_aMC was not found")
def test_higgs_example(tmp_path):
    run("ampnn", "run", ROOT / "examples" / "higgs-2jets.yaml", "-o", tmp_path)
    (events,), (drawn,) = tmp_path.glob("events-*"), tmp_path.glob("points-*")
    summary, ratios = read_results(events)
    value, error = Dataset(drawn).cross_section()
    assert abs(summary.integration[0] - value) < 3 * np.hypot(error, summary.integration[1])
    assert np.median(np.abs(ratios - 1)) < 1e-3
    assert ampnn.load(tmp_path / "model.ampnn").metadata["accuracy"]["median_error"] < 1e-3
