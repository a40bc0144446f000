"""Virtual corrections inside real Sherpa, and NLO studies with Rivet."""

import itertools
import re

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn.card import LeptonCard
from ampnn.card.leptons import LeptonCuts
from ampnn.external.settings import find_madgraph
from ampnn.histograms import YodaFile
from ampnn.simulation.cards import run_card
from annihilation import Z_CONSTANTS, durham, spoiled, stand_in_exact, weighted_points
from support import ROOT, event_table, refusal, run

JETS = f"e- e+ -> j j j {Z_CONSTANTS}"
SETTINGS = {"collider": {"energy": 91.2}, "generation": {"scale_variations": True}}
CARD = run_card(LeptonCard(process=JETS, cuts={"jet_y": 0.002}, **SETTINGS), "MODELS")
# An integrator that does not adapt draws the same points whatever the weights.
SAME_POINTS = ["PSI_NOPT=0", "PSI_MAXOPT=0", "PSI_ITMIN=200", "INTEGRATION_ERROR=0.9"]
SCALES = {"Weight": 1, "MUR0.5_MUF1": 0.5, "MUR2_MUF1": 2}
Z_ORDER = ["mass(23) 91.1876", "mass(24) 80.385", "mass(6) 173.21", "width(23) 2.4952"]


def sherpa(folder, *settings, part="V", partons="1 -1 21", events=300, check=True):
    block = f"Process 11 -11 -> {partons}; Order (*,2); NLO_QCD_Mode Fixed_Order"
    block += f"; NLO_QCD_Part {part}; Loop_Generator NNProvider; End process"
    card = re.sub(r"(?s)(\(processes\)\{).*(\}\(processes\))", rf"\1\n{block}\n\2", CARD)
    folder.mkdir(exist_ok=True)
    (folder / "Run.dat").write_text(card.replace("NN_MODEL MODELS", ""))
    command = ["Sherpa", f"EVENTS={events}", *SAME_POINTS, *settings]
    return run(*command, cwd=folder, check=check).stdout


def weights(folder, *settings, **options):
    """Rows for the central scale, half of it and twice it; and the momenta."""
    sherpa(folder, *settings, **options)
    table = event_table(folder / "events.hepmc")
    names = [next(name for name in table if name.startswith(start)) for start in SCALES]
    return np.array([table[name] for name in names]), table["momenta"]


@pytest.fixture(scope="module")
def central(tmp_path_factory):
    return weights(tmp_path_factory.mktemp("central"), events=20_000)


def test_sherpa_multiplies_its_born_by_the_k_factor_at_each_scale(tmp_path, central):
    born, momenta = weights(tmp_path, part="B")
    assert_array_equal(momenta, central[1][:300])
    model = ampnn.load("ee-3j-zpole-d", "e- e+ -> g d d~")
    for row, factor in enumerate(SCALES.values()):
        alpha_s = 0.118 * born[row, 0] / born[0, 0]  # the Born has one power of it
        k = model(momenta, mu=91.2 * factor, alpha_s=alpha_s).value
        assert_allclose(central[0][row, :300] / born[row], k, rtol=1e-4, atol=1e-5)
    assert min(durham(event[2:])[0] for event in central[1][:2000]) == pytest.approx(0.002, 0.05)


def test_the_poles_cancel_those_of_sherpas_subtraction(tmp_path):
    """Then V + I depends on the scale only through the coupling, as it must."""
    born, both = (weights(tmp_path / part, part=part)[0] for part in ("B", "VI"))
    alpha_s = 0.118 * born / born[0]
    coefficient = both / born / (alpha_s / (2 * np.pi))
    running = (11 / 2 - 5 / 3) * np.log(np.array([*SCALES.values()]) ** 2)
    assert_allclose(coefficient - coefficient[0], np.tile(running[:, None], 300), atol=2e-3)


def test_the_number_of_flavours_in_alpha_s_cancels_at_nlo(tmp_path):
    """At 1 TeV, Sherpa's own coupling has six, and is 2% above the PDF set's."""
    constants = ["MASS[23]=91.188", "MASS[24]=80.419", "MASS[6]=173", "WIDTH[23]=2.441404"]
    settings = [*constants, "BEAM_ENERGY_1=500", "BEAM_ENERGY_2=500", "SCALES=VAR{1e6}"]

    def in_both(part):
        runs = [(tmp_path / f"{part}{mode}", f"USE_PDF_ALPHAS={mode}") for mode in (5, 4)]
        return [weights(*each, *settings, part=part)[0][0] for each in runs]

    born, virtual = in_both("B"), in_both("V")
    coupling = born[1] / born[0]
    assert_allclose(coupling, 1.02, atol=0.005)
    shift = virtual[1] / born[1] - coupling * virtual[0] / born[0]
    assert_allclose(shift, 1 - coupling, rtol=0.2)


def test_onnx_engine(tmp_path, central):
    assert_allclose(weights(tmp_path, "NN_ENGINE=onnx")[0], central[0][:, :300], 1e-4, 1e-2)
    assert "engine ONNX Runtime" in sherpa(tmp_path, "NN_ENGINE=onnx", events=0)


def exact_choices():
    needs_madgraph = pytest.mark.skipif(find_madgraph() is None, reason="mg5_aMC was not found")
    return ["shipped", pytest.param("madloop", marks=needs_madgraph)]


@pytest.mark.parametrize("exact", exact_choices())
def test_spoiled_model_is_recovered_with_its_scale_variations(tmp_path, central, exact):
    model = spoiled("ee-3j-zpole-d", tmp_path / "spoiled.ampnn")
    provider = stand_in_exact(tmp_path, *Z_ORDER) if exact == "shipped" else exact

    def shifts(policy, events):
        settings = f"NN_MODEL={model}", f"NN_EXACT={provider}", f"NN_REWEIGHT={policy}"
        good = central[0][:, :events]
        difference = weights(tmp_path / policy, *settings, events=events)[0] - good
        scale = np.abs(good.sum(axis=1))
        return np.abs(difference.sum(axis=1)) / scale, np.linalg.norm(difference, axis=1) / scale

    bias = shifts("off", 20_000)[0]
    assert np.all(bias > 0.02)
    assert np.all(shifts("all", 1000)[0] < 1e-3)
    shift, error = shifts("sampled", 20_000)
    assert np.all(shift < 3.5 * error)
    assert np.all(3.5 * error < bias / 2)


def test_audit_stops_the_run(tmp_path):
    model = spoiled("ee-3j-zpole-d", tmp_path / "spoiled.ampnn", is_honest=False)
    settings = f"NN_MODEL={model}", f"NN_EXACT={stand_in_exact(tmp_path, *Z_ORDER)}"
    assert "the audit failed" in sherpa(tmp_path, *settings, check=False)
    assert "mean k_exact - k = -" in sherpa(tmp_path, *settings, "NN_AUDIT=0")


def test_subprocesses_without_a_model(tmp_path):
    log = sherpa(tmp_path / "four", partons="93 93 93 93", check=False)
    (listed,) = re.findall("need a model in NN_MODEL.*", log)
    assert listed.count("ampnn ships no model") == 7
    assert "Starting the calculation" not in log

    settings = ["NN_MODEL=ee-3j-zpole-d"]
    log = sherpa(tmp_path, *settings, partons="93 93 93", check=False)
    assert "NN_EXACT: e- e+ -> g u u~ (no model in NN_MODEL has these legs)." in log
    settings.append(f"NN_EXACT={stand_in_exact(tmp_path, *Z_ORDER)}")
    log = sherpa(tmp_path, *settings, partons="93 93 93")
    assert re.search("21 1 -1 .* from ee-3j-zpole-d", log)
    assert re.search("21 2 -2 .* from the BLHA provider", log)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["BEAM_ENERGY_1=100", "BEAM_ENERGY_2=100"], "GeV, not at 200"),
        (["MASS[23]=91"], "ships no model for 11 -11 -> 21 1 -1 [mt=173.21 mw=80.385 mz=91 "),
        (["NN_MODEL=ee-3j", "BEAM_ENERGY_1=500", "BEAM_ENERGY_2=500"], "was trained for"),
        (["MASSIVE[5]=1"], "quark 5 has a mass"),
        (["NN_REWEIGHT=all"], "no exact provider is at hand"),
        (["NN_EXACT_WEIGHT=1"], "for loop-induced processes only"),
        (["PDF_LIBRARY_1=PDFESherpa", "PDF_SET_1=PDFe"], "neither the model nor an exact"),
    ],
)
def test_refusals(tmp_path, settings, cause):
    assert cause in sherpa(tmp_path, *settings, events=3000, check=False)


@pytest.mark.parametrize("part", ["V", "V; ME_Generator Comix"])
def test_stored_integration_is_keyed_on_the_model(tmp_path, part):
    def integrates(*settings):
        log = sherpa(tmp_path, *settings, part=part, partons="93 93 93", events=0)
        return "Starting the calculation" in log

    model = spoiled("ee-3j-zpole-d", tmp_path / "spoiled.ampnn")
    steps = [[], ["RANDOM_SEED=7"], [f"NN_MODEL={model} ee-3j-zpole-u"], ["SCALES=VAR{100}"], []]
    assert [integrates(*settings) for settings in steps] == [True, False, True, True, False]


def test_no_event_below_the_cut_reaches_the_plotted_thrust():
    """The histogram starts at sqrt(2 y)."""
    cuts = LeptonCuts(y_cut=1e-5, resolved_y=0)
    momenta, weight = weighted_points("e- e+ -> d d~ g g", 20_000, cuts=cuts, flat=False)
    partons = momenta[weight > 0, 2:]
    sides = np.array([[1, *signs] for signs in itertools.product([1, -1], repeat=3)])
    thrust = np.linalg.norm(sides @ partons[..., 1:], axis=2).max(axis=1) / 1000
    resolution = np.array([durham(event)[-1] for event in partons])
    assert 0.8 < np.max((1 - thrust) / np.sqrt(2 * resolution)) <= 1


def read_histograms(folder):
    file = YodaFile(folder / "histograms.yoda")
    return {path.rpartition("/")[2]: file.histogram(path) for path in file.paths}


def example(folder, events, jet_y=0.001):
    text = (ROOT / "examples" / "ee-3jets.yaml").read_text()
    text = re.sub(r"events: \d+", f"events: {events}", text).replace("0.001", str(jet_y))
    folder.mkdir(exist_ok=True)
    (folder / "card.yaml").write_text(text)
    run("ampnn", "run", folder / "card.yaml", "-o", folder, AMPNN_MADGRAPH="absent")
    return read_histograms(folder)


def test_example_needs_no_madgraph(tmp_path):
    histograms = example(tmp_path, 20_000)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "3 jets at NLO" in page
    assert page.count("<figure>") == 4
    # The Z peak's 42 nb, and the three-jet rate of about 0.3 that LEP saw at y = 0.01.
    assert float(re.search(r"π:\s+(\S+) pb", page)[1]) == pytest.approx(42_000, rel=0.05)
    rate = histograms["rate"]
    assert np.interp(-2, (rate.low + rate.high) / 2, rate.values) == pytest.approx(0.33, abs=0.06)
    assert histograms["thrust"].low[0] == pytest.approx(0.06)

    # Four jets are of second order in alpha_s, and three at NLO depend on the scale far less.
    file = YodaFile(tmp_path / "histograms.yoda")
    for name, expected, tolerance in [("next_rate", [1.248, 0.821], 0.002), ("rate", [1, 1], 0.08)]:
        (path,) = (path for path in file.paths if path.endswith(f"/{name}"))
        varied = [file.histogram(path, weight).values[5] for weight in sorted(file.weights(path))]
        assert_allclose(varied / histograms[name].values[5], expected, atol=tolerance)


def test_generation_needs_jets_and_their_models(tmp_path):
    card = tmp_path / "card.yaml"
    card.write_text("process: e- e+ -> d d~ g")
    assert "needs all flavours" in refusal("generate", card, "-o", tmp_path / "events")
    card.write_text("process: e- e+ -> j j j\ncuts: {jet_y: 0.01}")
    assert "no model for 11 -11 -> 2 -2 21" in refusal("generate", card, "-o", tmp_path / "events")
    card.write_text(f"process: {JETS}\ncuts: {{jet_y: 0.01}}")
    assert "holds from 88" in refusal("generate", card, "-o", tmp_path / "events")
    assert "choose a subprocess" in refusal("sample", card, "-o", tmp_path / "points")


def test_study_of_one_subprocess(tmp_path):
    card = stand_in_exact(tmp_path)
    training = "training: {steps: 800, batch: 128, layers: [16, 8]}"
    target = "target: {median_error: 1e-9, max_points: 1500}"
    lines = ["process: e- e+ -> d d~ g", "sampling: {points: 1000}", training, target]
    card.write_text(card.read_text() + "\n".join(lines))
    run("ampnn", "run", card, "-o", tmp_path)
    assert ampnn.load(tmp_path / "model.ampnn").metadata["accuracy"]["median_error"] < 0.02
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "NOT confirmed within the budget of 1,500 points" in page
    assert "The virtual cross section at three scales" in page


@pytest.mark.slow
def test_jets_train_their_own_models_and_are_reweighted(tmp_path):
    card = stand_in_exact(tmp_path, *Z_ORDER)
    settings = {
        "process": JETS,
        "collider": {"energy": 91.2},
        "cuts": {"jet_y": 0.005},
        "sampling": {"points": 2000},
        "training": {"steps": 1500, "batch": 256},
        "generation": {"events": 5000, "integration_error": 0.05},
    }
    card.write_text(card.read_text() + yaml.safe_dump(settings))
    run("ampnn", "run", card, "-o", tmp_path)
    assert {path.stem for path in tmp_path.glob("model-??~g.ampnn")} == {"model-dd~g", "model-uu~g"}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<h2>Points kept out of training") == 2
    assert abs(float(re.search(r"exact k \S k of <strong>(\S+)", page)[1])) < 1e-2


@pytest.mark.slow
def test_halving_the_generation_cut_leaves_the_histograms(tmp_path):
    whole, halved = (example(tmp_path / str(y), 300_000, y) for y in (0.001, 0.0005))
    for name in ("rate", "next_rate", "resolution", "thrust"):
        first, bins = whole[name], len(whole[name].low)
        assert_allclose(halved[name].low[-bins:], first.low)
        error = np.hypot(first.errors, halved[name].errors[-bins:])
        pulls = (halved[name].values[-bins:] - first.values)[error > 0] / error[error > 0]
        assert np.abs(pulls).max() < 4, name
