"""Reweighting a spoiled model's events, in real Sherpa and Rivet, on the fly and offline."""

import gzip
import re
import shutil
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyHepMC3 import HepMC3

import ampnn
from ampnn import _core
from ampnn.card.protons import Card, Cuts
from ampnn.external.settings import Exact
from ampnn.histograms import YodaFile
from ampnn.reweighting.offline import Settings, reweight_file
from ampnn.simulation.cards import run_card
from kinematics import diphoton, dot, points
from support import DATA, ROOT, edit_model, event_table, read_events, read_model, refusal, run

EVENTS = 30_000
QUICK = ["PSI_NOPT=6", "PSI_MAXOPT=2", "PSI_ITMIN=5000", "INTEGRATION_ERROR=0.1"]
MODES = ["Weighted", "PartiallyUnweighted"]
CUTS = Cuts(photon_eta=1.5)  # those that the spoiled models claim to be trained with
SHIPPED = ROOT / "models" / "diphoton-0j.ampnn"


def spoil(path, stated_error):
    """About 20% too high, and more so at small angles. It states one error everywhere."""
    tensors, metadata = read_model(SHIPPED)
    metadata["provenance"]["dataset"]["origin"]["cuts"] = CUTS.model_dump()
    last = max(name for name in tensors if name.startswith("error.layer")).removesuffix(".weight")
    edit_model(
        SHIPPED,
        path,
        {
            "output.mean": tensors["output.mean"] + 0.18,
            "output.scale": tensors["output.scale"] - 0.12,
            f"{last}.weight": 0 * tensors[f"{last}.weight"],
            f"{last}.bias": 0 * tensors[f"{last}.bias"],
            "error.floor": np.array([stated_error]),
            "error.limit": np.array([100.0]),
        },
        provenance=metadata["provenance"],
    )


class Run(NamedTuple):
    events: Path
    log: str


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reweighting")
    spoil(folder / "honest.ampnn", 0.2)
    spoil(folder / "modest.ampnn", 0.015)  # so that only 30% of its events are evaluated
    generation = {"events": EVENTS, "exact_weights": False}
    card = Card(process=diphoton(0), collider={"energy": 1000}, generation=generation)
    (folder / "Run.dat").write_text(run_card(card, "honest.ampnn"))
    return folder


@pytest.fixture(scope="module")
def generate(folder):
    """Runs Sherpa once for each list of settings."""
    runs = {}

    def cached(*settings, output="HepMC_Short", check=True):
        if (output, settings) not in runs:
            name = f"run{len(runs)}"
            command = ["Sherpa", *QUICK, f"EVENT_OUTPUT={output}[{name}]", *settings]
            # A run that integrates draws other random numbers than one that need not.
            run(*command, "EVENTS=0", cwd=folder, check=check)
            log = run(*command, cwd=folder, check=check).stdout
            runs[output, settings] = Run(next(folder.glob(f"{name}.*"), None), log)
        return runs[output, settings]

    return cached


def reweight(source, target, *options):
    models = [f"--model={source.parent / name}.ampnn" for name in ("honest", "modest")]
    return run("ampnn", "reweight", source, "-o", target, *models, *options).stdout


def analyse(events):
    """The cross section and its parts below and above cos(theta*) = 0.4, with their errors."""
    histograms = Path(f"{events}.yoda")
    if not histograms.exists():
        run("rivet", "--ignore-beams", "-a", "AMPNN_DIPHOTON", "-o", histograms, events)
    file = YodaFile(histograms)
    assert not any("IRREG" in name for name in file.weights("/AMPNN_DIPHOTON/xs"))
    total, angle = (file.histogram(f"/AMPNN_DIPHOTON/{n}") for n in ("xs", "costhetastar_aa"))
    parts = np.array([angle.low < 0.39, angle.low > 0.39]) * (angle.high - angle.low)
    errors = np.sqrt(parts**2 @ angle.errors**2)
    return np.r_[total.values, parts @ angle.values], np.r_[total.errors, errors]


@pytest.fixture(scope="module")
def pulls(generate):
    """Of an event file against independent events from the exact amplitude."""
    settings = [
        "EVENT_GENERATION_MODE=Weighted",
        "NN_MODEL=exact",
        "RANDOM_SEED=7",
        "EVENTS=100000",
        "NN_REPLICA_WEIGHTS=0",
    ]
    exact, exact_errors = analyse(generate(*settings).events)

    def of(events):
        values, errors = analyse(events)
        errors = np.hypot(errors, exact_errors)
        assert np.all(errors < 0.02 * exact)
        return (values - exact) / errors

    return of


def in_mode(mode, policy, *more):
    return f"EVENT_GENERATION_MODE={mode}", f"NN_REWEIGHT={policy}", *more


MODEST = ("NN_MODEL=modest.ampnn", "NN_AUDIT=0")
POLICIES = [("sampled", ()), ("sampled", MODEST), ("all", ())]


@pytest.mark.parametrize("mode", MODES)
def test_without_reweighting_the_bias_shows(mode, generate, pulls):
    events, log = generate(*in_mode(mode, "off"))
    found = pulls(events)
    assert found.min() > 5
    assert "were not reweighted" in log


@pytest.mark.parametrize(("policy", "more"), POLICIES)
@pytest.mark.parametrize("mode", MODES)
def test_reweighting_recovers_the_exact_result(mode, policy, more, generate, pulls, tmp_path):
    events, log = generate(*in_mode(mode, policy, *more))
    assert np.abs(pulls(events)).max() < 3.5
    bias, error = map(float, re.search(r"- 1 = (\S+) \+- (\S+);", log).groups())
    assert -0.25 < bias < -0.1
    assert error < 0.01
    seen, evaluated = map(int, re.search(r"(\d+) events, .*; (\d+) were evaluated", log).groups())
    assert evaluated / seen == pytest.approx(0.3 if more else 1, abs=0.02)

    ours = event_table(events)
    if mode != "Weighted" and not more:
        assert float(re.search(r"another weight carry (\S+)%", log)[1]) < 0.1

    # The same events, corrected afterwards, are the same in every weight.
    options = ["--policy", policy, "--no-audit" if more else "--audit"]
    reweight(generate(*in_mode(mode, "off", *more)).events, tmp_path / "new.hepmc.gz", *options)
    offline = event_table(tmp_path / "new.hepmc.gz")
    count = len(offline["Weight"])
    assert count > EVENTS / 4
    for name in ours:
        assert_allclose(
            offline[name], ours[name][:count], rtol=1e-5 if more else 1e-8, err_msg=name
        )
    if policy == "all" or more:
        assert np.abs(pulls(tmp_path / "new.hepmc.gz")).max() < 3.5


def test_unweighted_events_stay_unweighted_by_default(generate, pulls):
    events, _ = generate("EVENT_GENERATION_MODE=Unweighted")
    table = event_table(events)
    units = np.abs(table["Weight"] / table["WeightNormalisation"])  # the PDF can be negative
    assert units[~np.isclose(units, 1)].sum() < 1e-3 * units.sum()
    assert np.abs(pulls(events)).max() < 3.5


def test_variations_follow_the_corrected_weight(generate, tmp_path):
    more = ["EVENTS=300", "SCALE_VARIATIONS=4.,1. 1.,4.", "PDF_VARIATIONS=NNPDF30_nlo_as_0118"]
    more += ["HEPMC_EXTENDED_WEIGHTS=1", "NN_EXACT_WEIGHT=1"]
    before = generate(*in_mode("PartiallyUnweighted", "off", *more)).events
    after = event_table(generate(*in_mode("PartiallyUnweighted", "all", *more)).events)
    reweight(before, tmp_path / "new.hepmc", "--policy", "all")
    offline, before = event_table(tmp_path / "new.hepmc"), event_table(before)
    kept = np.searchsorted(before["IRREG__NNEvent"], offline["IRREG__NNEvent"])
    varied = [name for name in before if name.startswith(("MUR", "NNReplica", "Reweight_B"))]
    assert len(varied) >= 6
    for name in varied:
        ratio = (after[name] / after["Weight"])[: len(kept)]
        assert_allclose(ratio, (before[name] / before["Weight"])[kept], rtol=1e-10)
    assert_allclose(after["UserHook"], after["Weight"], rtol=1e-10)
    for name in after.keys() - {"NNSurrogate"}:
        assert_allclose(offline[name], after[name][: len(kept)], rtol=1e-8, err_msg=name)


@pytest.mark.parametrize(
    ("policy", "is_chosen", "share"),
    [
        ("random 0.3", lambda p, error: np.ones(len(p), bool), 0.3),
        ("divergent 0.2", lambda p, error: smallest_y(p) < 0.2, 1),
        ("divergent 0.2 0.5", lambda p, error: smallest_y(p) < 0.2, 0.5),
        ("outside", lambda p, error: ~CUTS.to_core().accept(_core.Process(diphoton(0)), p), 1),
        ("uncertain 0.2001", lambda p, error: error > 0.2001, 1),
    ],
)
def test_the_papers_criteria(policy, is_chosen, share, generate):
    events = "EVENTS=4000"
    before = event_table(generate(*in_mode("Weighted", "off", events)).events)
    corrected, log = generate(*in_mode("Weighted", policy, events))
    assert "leaves the bias" in log
    factor = event_table(corrected)["Weight"] / before["Weight"]
    momenta = before["momenta"]
    ratio = ampnn.exact(diphoton(0))(momenta, alpha_s=1, alpha=1).value / before["IRREG__NNValue"]
    chosen, changed = is_chosen(momenta, before["IRREG__NNError"]), factor != 1
    assert 10 < chosen.sum() < len(chosen) or policy.startswith("random")
    assert not changed[~chosen].any()
    assert changed[chosen].mean() == pytest.approx(share, abs=0.05)
    assert_allclose(factor[changed], ratio[changed], rtol=1e-8)


def smallest_y(p):
    return np.minimum(dot(p[:, 0], p[:, 2]), dot(p[:, 0], p[:, 3])) / dot(p[:, 0], p[:, 1])


@pytest.mark.parametrize("policy", ["sampled", "all"])
def test_the_audit_stops_a_model_that_understates_its_errors(policy, generate, tmp_path):
    model = "NN_MODEL=modest.ampnn"
    events, log = generate(*in_mode("Weighted", policy, model), check=False)
    assert log.count("the audit failed") == 1
    assert events.read_text().count("\nE ") < 200

    source = generate(*in_mode("Weighted", "off", *MODEST)).events
    command = ["reweight", source, "-o", tmp_path / "new", f"--model={source.parent}/modest.ampnn"]
    assert "the audit failed" in run("ampnn", *command, "--policy", policy, check=False).stdout
    assert [path.name for path in tmp_path.iterdir()] == [".partial-new.shards"]


def test_the_smallest_probability_is_unbiased_too():
    """A model that states no error at all has one event in a hundred evaluated."""
    momenta = points(0, 1)[0]
    model, exact = ampnn.load("diphoton-0j"), ampnn.exact(diphoton(0))
    value = exact(momenta, alpha_s=1, alpha=1).value / 1.002
    legs = np.column_stack([[21, 21, 22, 22], momenta]).ravel()
    records = np.tile([0, 5, 0, 1.1, 1.1, 0, 1, value, 0, *legs], (1_000_000, 1))
    records[:, 2] = 10 + np.arange(len(records))
    corrector = _core.Corrector(_core.Policy("sampled"), lambda *_: (model.core, exact.core))
    correction = corrector(records)["correction"]
    assert np.mean(correction["probability"] > 0) == pytest.approx(0.01, rel=0.04)
    assert correction["factor"].mean() == pytest.approx(1.002, abs=1e-4)
    weights = correction["factor"] * correction["thinning"]
    assert weights.mean() == pytest.approx(1.002, abs=1e-3)
    assert_allclose(np.unique(weights.round(6)), [0, 1.1, 1.2])


def test_several_processes_keep_one_weight(folder, tmp_path):
    """Two models with different numbers of legs, and a process of Comix's that is only thinned."""
    blocks = "Process 21 21 -> 22 22 21; Loop_Generator NNProvider; End process\n"
    blocks += "Process 3 -3 -> 22 22; Order (0,2); End process\n}(processes)"
    card = (folder / "Run.dat").read_text().replace("}(processes)", blocks)
    card = card.replace("}(selector)", "PT 21 20 E_CMS; DeltaR 22 21 0.4 1000\n}(selector)")
    (tmp_path / "Run.dat").write_text(card.replace("honest.ampnn", "honest.ampnn diphoton-1j"))
    for name in ("honest", "modest"):
        shutil.copy(folder / f"{name}.ampnn", tmp_path)
    command = ["Sherpa", *QUICK, "EVENT_GENERATION_MODE=Unweighted"]
    run(*command, "EVENTS=0", cwd=tmp_path)
    run(*command, "EVENTS=1000", "NN_REWEIGHT=off", "EVENT_OUTPUT=HepMC_Short[off]", cwd=tmp_path)
    run(*command, "EVENTS=600", cwd=tmp_path)
    reweight(tmp_path / "off.hepmc", tmp_path / "new.hepmc")
    hook, offline = (
        [event[0] for event in read_events((tmp_path / name).read_text())]
        for name in ("events.hepmc", "new.hepmc")
    )
    assert len({event["IRREG__NNModelLow"] for event in offline}) == 3
    assert_allclose([abs(e["Weight"]) for e in hook], hook[0]["WeightNormalisation"], rtol=1e-9)
    for ours, theirs in zip(offline, hook, strict=False):
        assert theirs == pytest.approx({name: ours[name] for name in theirs}, rel=1e-8)


def test_a_model_with_uncalibrated_errors_has_every_event_corrected(tmp_path):
    generation = {"events": 300, "weighted": True}
    card = Card(process=diphoton(1), collider={"energy": 1000}, generation=generation)
    (tmp_path / "Run.dat").write_text(
        run_card(card, str(shutil.copy(DATA / "format-2-fks.ampnn", tmp_path / "fks.ampnn")))
    )
    run("Sherpa", *QUICK, "PSI_ITMIN=500", cwd=tmp_path)
    events = event_table(tmp_path / "events.hepmc")
    assert np.median(np.abs(events["NNSurrogate"] / events["UserHook"] - 1)) > 0.1
    assert_allclose(events["Weight"], events["UserHook"], rtol=1e-9)


def test_the_hooks_seed_follows_sherpas(generate):
    more = ("EVENTS=300", *MODEST)
    runs = [generate(*in_mode("Weighted", "off", *more, f"RANDOM_SEED={s}")) for s in (1, 2)]
    assert len({event_table(events)["IRREG__NNSeed"][0] for events, _ in runs}) == 2


SMALL = in_mode("PartiallyUnweighted", "off", "EVENTS=500")
SMALL_CORRECTED = in_mode("PartiallyUnweighted", "all", "EVENTS=500")


def hepmc_events(reader):
    """Through the HepMC3 library, not ampnn's own reader."""
    while reader.read_event(event := HepMC3.GenEvent()) and not reader.failed():
        yield event


def test_hepmc3(generate, folder):
    writer = HepMC3.WriterAscii(str(folder / "three.hepmc"))
    for event in hepmc_events(HepMC3.ReaderAsciiHepMC2(str(generate(*SMALL).events))):
        writer.write_event(event)
    writer.close()
    reweight(folder / "three.hepmc", folder / "three-new.hepmc", "--policy", "all")
    expected = HepMC3.ReaderAsciiHepMC2(str(generate(*SMALL_CORRECTED).events))
    ours = hepmc_events(HepMC3.ReaderAscii(str(folder / "three-new.hepmc")))

    def facts(event):
        section = event.cross_section()
        weights = [event.weight(name) for name in ("Weight", "NTrials", "NNReplica1")]
        return [*weights, section.xsec(), section.xsec_err(), event.particles()[2].momentum().px()]

    pairs = np.array(
        [[*map(facts, pair)] for pair in zip(ours, hepmc_events(expected), strict=False)]
    )
    assert len(pairs) > 100
    assert_allclose(pairs[:, 0], pairs[:, 1], rtol=1e-8)


def test_lhe(generate, folder):
    def parse(text):
        root = ElementTree.fromstring(re.sub(r"<header>.*</header>", "", text, flags=re.DOTALL))
        events = [[e.get("trials"), *e.text.split("#")[0].split()] for e in root.iter("event")]
        return np.array(root.find("init").text.split()[10:13], float), np.array(events, float)

    source = generate(*SMALL, output="LHEF").events
    # Another program may have added a weight of its own.
    text = source.read_text().replace("</event>", "<rwgt><wgt id='a'>2</wgt></rwgt>\n</event>")
    (folder / "in.lhe.gz").write_bytes(gzip.compress(text.encode()))
    reweight(folder / "in.lhe.gz", folder / "out.lhe.gz", "--policy", "all")
    new = gzip.decompress((folder / "out.lhe.gz").read_bytes()).decode()
    assert new.split("<init>")[0] == text.split("<init>")[0]
    (cross_section, error, largest), events = parse(new)
    corrected = generate(*SMALL_CORRECTED, output="LHEF").events
    assert_allclose(events, parse(corrected.read_text())[1][: len(events)], rtol=1e-8)
    trials, weight = events[:, 0], events[:, 3]
    assert cross_section == pytest.approx(weight.sum() / trials.sum(), rel=1e-9)
    assert error == pytest.approx(cross_section / np.sqrt(len(events)), rel=0.2)
    assert largest == pytest.approx(weight.max(), rel=1e-9)
    variation = np.array(re.findall(r"<wgt id='a'>(.*?)<", new), float)
    assert np.median(variation) == pytest.approx(
        2 * np.median(weight) / np.median(parse(text)[1][:, 3])
    )
    for again in (folder / "out.lhe.gz", corrected):
        assert "already corrected" in failure(again, folder / "twice.lhe")


def test_showered_events_keep_all_else_on_any_number_of_cores(generate, folder):
    shower = ["SHOWER_GENERATOR=CSS", "FRAGMENTATION=Ahadic", "BEAM_REMNANTS=1", "EVENTS=30"]
    source = generate(*in_mode("Weighted", "off", *shower), output="HepMC_GenEvent").events
    for jobs in (1, 2):
        reweight(source, folder / f"shower-{jobs}.hepmc", "--policy", "all", "--jobs", jobs)
    new = (folder / "shower-1.hepmc").read_text()
    assert new == (folder / "shower-2.hepmc").read_text()
    assert re.sub(r"\n[EC] .*", "", new) == re.sub(r"\n[EC] .*", "", source.read_text())
    corrected = generate(*in_mode("Weighted", "all", *shower), output="HepMC_GenEvent").events
    ours, expected = (re.findall(r"\nE(?: \S+){12} (\S+)", t) for t in (new, corrected.read_text()))
    assert_allclose(np.array(ours, float), np.array(expected, float), rtol=1e-8)
    page = (folder / "shower-1.hepmc.html").read_text("utf-8")
    assert "against the fraction reweighted" in page
    assert "no top quark" in page


def test_the_reports_curves_end_at_the_exact_cross_section(generate, tmp_path):
    source = generate(*in_mode("Weighted", "off")).events
    settings = Settings("all", (str(source.parent / "honest.ampnn"),), Exact(), audit=True)
    tally = reweight_file(source, tmp_path / "new.hepmc", settings)
    (before, _), (after, _) = tally.cross_sections()
    curves = tally.curves()
    for fractions, values in curves.values():
        assert_allclose([fractions[[0, -1]], values[[0, -1]]], [[0, 1], [before, after]])
    halfway = {name: np.interp(0.5, *curve) for name, curve in curves.items()}
    assert halfway["a random fraction"] == pytest.approx((before + after) / 2, rel=0.01)
    assert abs(halfway["the most divergent first"] - (before + after) / 2) > 0.01 * after


def failure(source, target, *options):
    """The last line of a failed reweighting, which must leave no trace."""
    original, files = source.read_bytes(), set(target.parent.iterdir())
    finished = run("ampnn", "reweight", source, "-o", target, *options, check=False)
    assert finished.returncode == 1
    assert "Traceback" not in finished.stdout
    assert (source.read_bytes(), set(target.parent.iterdir())) == (original, files)
    return finished.stdout.splitlines()[-1]


@pytest.mark.parametrize(
    ("spoil_file", "cause"),
    [
        (lambda text: text[: len(text) // 2], "it is truncated"),
        (lambda text: text[: text.rindex(b"\nE ") + 1], "it is truncated"),
        (lambda text: gzip.compress(text)[:-500], "it is truncated or corrupt"),
        (lambda text: text + text, "joins several files"),
        (lambda text: b"", "not a HepMC2, HepMC3 or LHE"),
        (lambda text: text.replace(b"IRREG__NN", b"Other"), "lack the hard momenta"),
        (lambda text: text.replace(b"e+00 ", b"e+0x "), "a weight is damaged"),
        (lambda text: text, "give that model's file with --model"),
    ],
)
def test_refused_files(spoil_file, cause, generate, tmp_path):
    (tmp_path / "in").write_bytes(spoil_file(generate(*SMALL).events.read_bytes()))
    assert cause in failure(tmp_path / "in", tmp_path / "out")


def test_refused_requests(generate, tmp_path):
    source = Path(shutil.copy(generate(*SMALL).events, tmp_path))
    assert "already exists" in failure(source, source)
    assert "would replace" in failure(source, tmp_path / "out", "--report", source)
    assert "already corrected" in failure(generate(*SMALL_CORRECTED).events, tmp_path / "out")
    assert "'random FRACTION'" in refusal("reweight", source, "-o", "out", "--policy", "random:2")
