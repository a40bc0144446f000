"""The plugin inside real Sherpa."""

import re
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import _core, installation
from ampnn.card import Card
from ampnn.dataset import Dataset, concatenate
from ampnn.providers import coupling_factor, envelope
from ampnn.sampling import load_pdf, sample
from ampnn.simulation.cards import run_card
from kinematics import LOOSE, UNUSUAL, diphoton, dot, points
from support import (
    DATA,
    EXAMPLE,
    REFERENCE_CROSS_SECTIONS,
    ROOT,
    edit_model,
    event_table,
    integrated,
    read_events,
    read_model,
    run,
    sherpa,
)

QUICK = ["PSI_NOPT=4", "PSI_MAXOPT=2", "PSI_ITMIN=2000", "INTEGRATION_ERROR=0.1"]
NO_EVENTS = [*QUICK, "EVENTS=0", "EVENT_OUTPUT=None"]


def test_example_card_as_it_stands(tmp_path):
    log = run("Sherpa", "-f", ROOT / "Run.dat.example", cwd=tmp_path).stdout
    assert integrated(log)[0] == pytest.approx(REFERENCE_CROSS_SECTIONS[1], rel=0.015)
    assert "from diphoton-1j" in log
    assert f"engine Eigen {_core.instruction_sets()[0]}" in log
    assert "5 massless quark flavours, no top quark" in log
    assert len(list(read_events((tmp_path / "events.hepmc").read_text()))) == 1000

    # The second run finds the integration, and no stale record of Comix's trips it up.
    again = run("Sherpa", "-f", ROOT / "Run.dat.example", "-w", "Unweighted", cwd=tmp_path).stdout
    assert "Starting the calculation" not in again
    assert integrated(again) == integrated(log)
    weights = [event[0]["Weight"] for event in read_events((tmp_path / "events.hepmc").read_text())]
    # The gluon PDF is negative at some large x.
    assert_allclose(np.abs(weights), np.median(weights), rtol=1e-9)


def test_reference_cross_section_and_exact_calls_at_six_legs(tmp_path):
    generation = {"events": 1000, "exact_weights": False}
    card = Card(process=diphoton(2), collider={"energy": 1000}, generation=generation)
    card = run_card(card, "diphoton-2j")
    value, error = integrated(sherpa(tmp_path, "EVENTS=0", card=card).stdout)
    assert error < 0.005 * value
    assert value == pytest.approx(REFERENCE_CROSS_SECTIONS[2], rel=0.015)

    for settings, most in [([], 0.05), (["NN_REWEIGHT=all", "EVENTS=400"], 1.1)]:
        log = sherpa(tmp_path, *settings, card=card).stdout
        assert "which is unbiased" in log
        assert 0.01 < float(re.search(r"or (\S+) for each event", log)[1]) <= most


def test_four_legs_equal_sherpas_own_process(sherpa_points, tmp_path):
    ours = run_card(Card(process=diphoton(0), collider={"energy": 1000}), "diphoton-0j")
    theirs = ours.replace(
        "Loop_Generator NNProvider", "Loop_Generator gg_yy; ME_Generator Internal"
    )
    momenta = points(0, 200)
    internal = sherpa_points(theirs, momenta)
    assert internal.all()
    assert_allclose(sherpa_points(ours, momenta, "NN_MODEL=exact"), internal, rtol=1e-9)
    assert_allclose(sherpa_points(ours, momenta), internal, rtol=1e-4)

    # With the same channel and seed, the two integrate over the same points.
    logs = [sherpa(tmp_path, *NO_EVENTS, "INTEGRATOR=Rambo", card=c).stdout for c in (ours, theirs)]
    totals = [float(re.findall(r" : (\S+) pb", log)[-1]) for log in logs]
    assert totals[0] == pytest.approx(totals[1], rel=2e-5)


@pytest.mark.parametrize("jets", [0, 1, 2])
def test_selectors_match_the_samplers_cuts(jets, sherpa_points):
    momenta = points(jets, 20000, LOOSE)
    accepted = UNUSUAL.to_core().accept(_core.Process(diphoton(jets)), momenta)
    assert 0.05 < accepted.mean() < 0.95
    card = Card(process=diphoton(jets), collider={"energy": 1000}, cuts=UNUSUAL)
    assert_array_equal(sherpa_points(run_card(card, "envelope"), momenta) > 0, accepted)


@pytest.mark.parametrize(("jets", "scale"), [(0, "ht"), (1, "m_aa")])
def test_sampler_and_sherpa_integrate_alike(jets, scale, tmp_path):
    """At another energy, with other cuts and a running scale."""
    collider = {"energy": 3000, "scale": scale}
    sampling = {"points": 100_000, "grid": "vegas"}
    card = Card(process=diphoton(jets), collider=collider, cuts=UNUSUAL, sampling=sampling)
    sample(card, tmp_path / "points")
    drawn = concatenate(list(Dataset(tmp_path / "points")))
    terms = drawn.weight * envelope(card.process, drawn.momenta) * coupling_factor(card.process)
    log = sherpa(
        tmp_path, "EVENTS=0", "INTEGRATION_ERROR=0.01", card=run_card(card, "envelope")
    ).stdout
    value, error = integrated(log)
    assert abs(terms.sum() - value) < 3 * np.hypot(error, np.sqrt(np.sum(terms**2))) < 0.04 * value


@pytest.mark.parametrize("method", ["precise", "fks"])
def test_running_coupling_scale_variations_and_exact_weights(method, tmp_path):
    """The fks networks need the laboratory frame, and give some negative weights."""
    generation = {"events": 200, "weighted": True, "scale_variations": True, "reweight": "off"}
    card = Card(
        process=diphoton(1), collider={"energy": 1000, "scale": "m_aa"}, generation=generation
    )
    source = DATA / {"precise": "format-1.ampnn", "fks": "format-2-fks.ampnn"}[method]
    model = shutil.copy(source, tmp_path / "crude.ampnn")
    sherpa(tmp_path, *QUICK, card=run_card(card, "crude.ampnn"))
    weights, alpha_s, momenta = zip(
        *read_events((tmp_path / "events.hepmc").read_text()), strict=True
    )
    momenta = np.array(momenta)
    column = {name: np.array([event[name] for event in weights]) for name in weights[0]}
    assert column["Weight"].std() > column["Weight"].mean()

    pdf = load_pdf(card.collider.pdf)
    mass = np.sqrt(2 * dot(momenta[:, 2], momenta[:, 3]))
    assert_allclose(alpha_s, [pdf.alphasQ(mu) for mu in mass], rtol=1e-6)
    surrogate = ampnn.load(model)(momenta, alpha_s=alpha_s)
    exact = ampnn.exact(diphoton(1))(momenta, alpha_s=alpha_s).value
    served = np.where(surrogate.in_domain, surrogate.value, exact)
    x = 2 * momenta[:, :2, 0] / (500 + np.sqrt(500**2 - 0.938272**2))  # light-cone fractions
    gluons = np.array(
        [pdf.xfxQ(21, a, mu) * pdf.xfxQ(21, b, mu) for (a, b), mu in zip(x, mass, strict=True)]
    )
    flux = 4 * dot(momenta[:, 0], momenta[:, 1])
    assert_allclose(column["MEWeight"], served * gluons / x.prod(axis=1) / flux, rtol=1e-4)
    assert_allclose(column["UserHook"] / column["Weight"], exact / served, rtol=1e-5)

    replicas = np.array([column[f"NNReplica{r}"] for r in (1, 2)]).T / column["Weight"][:, None]
    ratios = np.where(surrogate.in_domain[:, None], ampnn.load(model).replica_ratios(momenta), 1)
    assert_allclose(replicas, ratios, rtol=1e-4)

    (doubled,) = (column[name] for name in column if name.startswith("MUR2_MUF1_"))
    expected = [(pdf.alphasQ(2 * mu) / pdf.alphasQ(mu)) ** 3 for mu in mass]
    assert_allclose(doubled / column["Weight"], expected, rtol=1e-6)


def test_replica_weights_leave_sherpas_own_weights_alone(tmp_path):
    """With a shower that has variations of its own, and Sherpa's repeats of overweight events."""
    generation = {"events": 40, "shower": True, "scale_variations": True, "exact_weights": False}
    card = Card(process=diphoton(1), collider={"energy": 1000}, generation=generation)
    text = run_card(card, "diphoton-1j").replace("HepMC_GenEvent", "HepMC_Short")
    settings = [*QUICK, "FRAGMENTATION=Off", "EVENT_GENERATION_MODE=Unweighted"]
    settings += ["CSS_REWEIGHT=1", "REWEIGHT_SPLITTING_ALPHAS_SCALES=1"]
    settings += ["HEPMC_INCLUDE_ME_ONLY_VARIATIONS=1"]
    sherpa(tmp_path, *settings, "EVENTS=0", card=text)

    def weights(*switch):
        log = sherpa(tmp_path, *settings, *switch, card=text).stdout
        assert "Starting the calculation" not in log
        return [event[0] for event in read_events((tmp_path / "events.hepmc").read_text())], log

    (plain, _), (extended, log) = weights("NN_REPLICA_WEIGHTS=0"), weights()
    assert not any("NNReplica" in name for name in plain[0])
    shower = next(name for name in plain[0] if name.startswith("MUR2_MUF1"))
    assert any(event[shower] != event[f"ME_ONLY_{shower}"] for event in plain)
    for before, after in zip(plain, extended, strict=True):
        assert before == pytest.approx({name: after[name] for name in before}, rel=1e-11)

    names = ["Weight", *(name for name in extended[0] if name.startswith("NNReplica"))]
    total, *replicas = (sum(event[name] for event in extended) for name in names)
    assert len(replicas) == ampnn.load("diphoton-1j").description.replicas
    band = float(re.search(r"relative band of (\S+)", log)[1])
    assert band == pytest.approx(np.std(replicas) / total, rel=0.01)


def test_unnamed_weights_get_no_replicas(tmp_path):
    card = EXAMPLE.replace("HEPMC_USE_NAMED_WEIGHTS 1", "")
    assert "relative band" not in sherpa(tmp_path, *QUICK, "EVENTS=5", card=card).stdout
    assert (tmp_path / "events.hepmc").read_text().count("\nE ") == 5


def test_one_card_with_several_models(tmp_path):
    block = "Process 21 21 -> 22 22; Loop_Generator NNProvider; End process\n}(processes)"
    card = re.sub(r".*NJetFinder.*", "", EXAMPLE).replace("}(processes)", block)
    log = sherpa(tmp_path, *NO_EVENTS, "NN_MODEL=diphoton-0j diphoton-1j", card=card).stdout
    assert "21 21 -> 22 22 from diphoton-0j" in log
    assert "21 21 -> 22 22 21 from diphoton-1j" in log


def test_integrations_are_keyed_on_the_model_and_the_physics(tmp_path):
    def integrate(*settings, card=EXAMPLE):
        log = sherpa(tmp_path, *NO_EVENTS, "NN_MODEL=my.ampnn", *settings, card=card).stdout
        return "Starting the calculation" in log, integrated(log)[0]

    original, model = ROOT / "models" / "diphoton-1j.ampnn", tmp_path / "my.ampnn"
    shutil.copy(original, model)
    is_new, first = integrate()
    assert is_new
    cosmetic = EXAMPLE.replace("EVENTS 1000", "EVENTS NEV; NEV:=7  # fewer").replace(
        "[events]", "[other]"
    )
    assert integrate("RANDOM_SEED=5", "EVENT_GENERATION_MODE=W", card=cosmetic) == (False, first)

    edit_model(
        original, model, {"output.mean": read_model(original)[0]["output.mean"] + np.log(1000)}
    )
    assert integrate() == (True, pytest.approx(1000 * first, rel=0.01))
    shutil.copy(original, model)
    assert integrate() == (False, first)

    tagged = EXAMPLE.replace("NJetFinder 1 20", "NJetFinder 1 JETCUT")
    assert integrate("JETCUT:=20", card=tagged) == (False, first)
    assert integrate("JETCUT:=21", card=tagged)[0]
    assert integrate(card=EXAMPLE.replace("-2.37 2.37", "-2.36 2.37"))[0]
    assert integrate(card=EXAMPLE.replace("End process", "KFactor VAR{2}; End process"))[0]
    assert integrate("SCALES=VAR{sqr(50)}")[0]
    selectors = EXAMPLE.split("(selector){")[1].split("}(selector)")[0]
    for cut in ("0.05", "0.06"):
        (tmp_path / "Cuts.dat").write_text(selectors.replace("0.05", cut))
        assert integrate("SELECTORFILE=Cuts.dat")[0]


def test_a_card_in_another_folder_is_keyed_too(tmp_path):
    (tmp_path / "cards").mkdir()
    for events, cut, is_new in [(1, "0.05", True), (2, "0.05", False), (2, "0.06", True)]:
        card = EXAMPLE.replace("{\n  EVENTS 1000", f"{{ EVENTS {events}").replace("0.05", cut)
        (tmp_path / "cards" / "Run.dat").write_text(card)
        log = run("Sherpa", "-f", "cards/Run.dat", *QUICK, cwd=tmp_path).stdout
        assert ("Starting the calculation" in log) == is_new


def test_much_looser_cuts_give_the_exact_cross_section(tmp_path):
    cuts = LOOSE.model_copy(update={"isolation_radius": 0.05, "photon_eta": 5})
    generation = {"events": 3000, "weighted": True}
    card = Card(process=diphoton(1), collider={"energy": 1000}, cuts=cuts, generation=generation)
    log = sherpa(tmp_path, *QUICK, card=run_card(card, "diphoton-1j")).stdout
    calls, outside = map(int, re.search(r"(\d+) points; (\d+) outside", log).groups())
    assert 0.005 * calls < outside < calls
    events = event_table(tmp_path / "events.hepmc")
    assert events["Weight"].sum() == pytest.approx(events["UserHook"].sum(), rel=1e-3)
    flagged = ~ampnn.load("diphoton-1j")(events["momenta"]).in_domain
    assert_array_equal(events["Weight"][flagged], events["UserHook"][flagged])


def test_points_outside_the_domain_get_exact_values(tmp_path):
    original = ROOT / "models" / "diphoton-0j.ampnn"
    tensors = read_model(original)[0]
    # Wrong by a factor of 20, and with an empty domain.
    useless = {"output.mean": tensors["output.mean"] + 3, "domain.upper": tensors["domain.lower"]}
    edit_model(original, tmp_path / "useless.ampnn", useless)
    edit_model(original, tmp_path / "orphan.ampnn", useless, light_flavours=4)
    card = run_card(Card(process=diphoton(0), generation={"exact_weights": False}), "exact")
    exact = sherpa(tmp_path, *NO_EVENTS, card=card).stdout
    guarded = sherpa(tmp_path, *NO_EVENTS, "NN_MODEL=useless.ampnn", card=card).stdout
    assert integrated(guarded) == integrated(exact)
    assert re.search(r"NNProvider: (\d+) points; \1 outside the training domain", guarded)

    for _ in range(2):  # the first run must not leave an integration that the second accepts
        stopped = sherpa(tmp_path, *NO_EVENTS, "NN_MODEL=orphan.ampnn", card=card, check=False)
        assert stopped.returncode != 0
        assert "100% of the cross section of 21 21 -> 22 22 comes from points" in stopped.stdout


@pytest.mark.parametrize(
    ("setting", "edit", "cause"),
    [
        ("NN_MODEL=gone.ampnn", None, "cannot read the model file 'gone.ampnn': No such file"),
        ("NN_MODEL=broken.ampnn", None, "'broken.ampnn': it is truncated or corrupt"),
        (
            "NN_MODEL=diphoton-2j",
            None,
            "trained for 21 21 -> 22 22 21 21, not for 21 21 -> 22 22 21",
        ),
        ("NN_MODEL=diphoton-0j diphoton-2j", None, "0 of the models in NN_MODEL were trained for"),
        ("NN_MODLE=diphoton-1j", None, "unknown setting NN_MODLE"),
        ("NN_REPLICA_WEIGHTS=yes", None, "NN_REPLICA_WEIGHTS must be 0 or 1"),
        ("NN_REPLICA_WEIGHTS=1", ("WEIGHTS 1", "WEIGHTS 0"), "needs HEPMC_USE_NAMED_WEIGHTS 1"),
        ("NN_REWEIGHT=most", None, "NN_REWEIGHT: the policy 'most' is not one of"),
        ("NN_EXACT=blha:/no/lib.so", None, "cannot load the BLHA provider's library"),
        ("NN_EXACT=none", ("# NN_MODEL my.ampnn", "NN_REWEIGHT all"), "no exact provider is at"),
        ("NN_TOP_LOOP=1", None, "ships no model for 21 21 -> 22 22 21 [mt=173.21]"),
        ("MASSIVE[5]=1", None, "quark 5 has a mass of 4.8 GeV"),
        (None, ("# NN_MODEL", "nn_model"), "unknown setting nn_model"),
        (None, ("21 21 -> 22 22 21", "93 93 -> 22 22 93"), "one process block for each"),
        (None, ("21 21 -> 22 22 21", "1 -1 -> 22 22 21"), "is not loop-induced"),
        (None, ("End process", "Order (1,2); End process"), "has Order (3,2)"),
        (None, ("End process", "ME_Generator Internal; End process"), "remove 'ME_Generator Int"),
    ],
)
def test_refusals(setting, edit, cause, tmp_path):
    (tmp_path / "broken.ampnn").write_bytes((DATA / "format-1.ampnn").read_bytes()[:-4])
    card = EXAMPLE.replace(*edit) if edit else EXAMPLE
    finished = sherpa(tmp_path, *filter(None, [setting]), card=card, check=False)
    assert finished.returncode != 0
    assert finished.stdout.count(cause) == 1
    assert "stack trace" not in finished.stdout
    assert not [*tmp_path.glob("Status*"), *tmp_path.glob("Results*"), *tmp_path.glob("*.hepmc")]


def test_plugin_cannot_capture_another_providers_calls():
    symbols = run("nm", "-D", installation.LIBRARY_FOLDER / "libSherpaNNProvider.so").stdout
    assert "LoopInduced" in symbols
    assert "OLP_" not in symbols
