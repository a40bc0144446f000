"""`ampnn run`, from card to report."""

import gzip
import re
import shutil
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ampnn
from ampnn.dataset import Dataset
from ampnn.histograms import EXACT_WEIGHT, SURROGATE_WEIGHT, YodaFile
from ampnn.simulation.analysis import HISTOGRAMS
from ampnn.simulation.generation import read_results
from ampnn.validation import Assessment
from kinematics import diphoton, points
from studies import running, wait_for
from support import REFERENCE_CROSS_SECTIONS, ROOT, read_events, refusal, run


def event_weights(folder):
    texts = [gzip.decompress(path.read_bytes()).decode() for path in sorted(folder.glob("*.gz"))]
    weights = [event[0] for text in texts for event in read_events(text)]
    return {name: np.array([event[name] for event in weights]) for name in weights[0]}


def check_results(folder, jets, tolerance):
    (events,) = folder.glob("events-*")
    summary, ratios = read_results(events)
    assert summary.integration[0] == pytest.approx(REFERENCE_CROSS_SECTIONS[jets], rel=tolerance)
    histograms = YodaFile(folder / HISTOGRAMS)
    (total,) = (path for path in histograms.paths if path.endswith("/xs"))
    assert histograms.histogram(total).values[0] == pytest.approx(summary.events[0], rel=1e-5)
    assert EXACT_WEIGHT in histograms.weights(total)

    weights = event_weights(events)
    surrogate, exact = weights[SURROGATE_WEIGHT], weights[EXACT_WEIGHT]
    assert_allclose(ratios, surrogate / exact, rtol=1e-12)
    (ratio,), (error,) = histograms.paired_ratio(total)
    assert ratio - 1 == pytest.approx(surrogate.sum() / exact.sum() - 1, rel=1e-3)
    assert error == pytest.approx(np.linalg.norm(surrogate - ratio * exact) / exact.sum(), rel=0.01)

    replicas = [column.sum() for name, column in weights.items() if name.startswith("NNReplica")]
    (band,) = histograms.replica_band(total)
    assert band == pytest.approx(np.std(replicas) / weights["Weight"].sum(), rel=1e-3)
    pulls = np.abs(np.concatenate([histograms.band_pulls(path) for path in histograms.paths]))
    assert len(pulls) > 150
    assert 0.4 < np.mean(pulls < 1) < 0.95
    assert np.mean(pulls < 3) > 0.8

    page = (folder / "report.html").read_text("utf-8")
    assert f"± {band:.1e}" in page
    assert "Points kept out of training" in page
    assert f"{summary.audit['bias']:+.1e} ± " in page
    assert f"{summary.integration[0]:.5e}" in page
    assert "5 massless quark flavours, no top quark" in page
    sources = re.findall(r'(?:src|href)="([^"]{0,18})', page)
    assert len(sources) > 15
    assert set(sources) == {"data:image/svg+xml"}
    for stage in ("sample", "label", "train", "integrate", "generate"):
        assert f"<td>{stage}</td>" in page
    assert not list(folder.rglob(".partial*"))
    logs = [path.read_text() for path in [events / "integration.log", *events.glob("sherpa-*.log")]]
    assert ["Starting the calculation" in log for log in logs] == [True] + [False] * (len(logs) - 1)
    return ratios


def test_small_study(study):
    ratios = check_results(study, 1, tolerance=0.015)
    assert len(ratios) == 600
    assert 1e-5 < np.median(np.abs(ratios - 1)) < 1e-2


def test_a_changed_card_reruns_only_what_it_affects(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "study")
    card = folder / "card.yaml"

    def new_stages(old, new):
        before = set(folder.iterdir())
        card.write_text(card.read_text().replace(old, new))
        run("ampnn", "run", card, "-o", folder)
        return [path.name.split("-")[0] for path in set(folder.iterdir()) - before]

    assert new_stages("energy: 1000}", "energy: 1 TeV}\nscheduler: local") == []
    changes = "events: 50, scale_variations: true, reweight: all"
    assert new_stages("events: 600", changes) == ["events"]
    assert sorted(len(read_results(events)[1]) for events in folder.glob("events-*")) == [50, 600]
    assert "seven-point scale variation" in (folder / "report.html").read_text("utf-8")
    assert new_stages("events: 50", "events: 50, analyses: [MC_XS]") == ["analysis"]

    # Nothing shows that the integration and the events were made for other cards.
    run("ampnn", "generate", card, "--model", folder / "model.ampnn", "-o", tmp_path / "fresh")
    histograms = (folder / HISTOGRAMS).read_text()
    assert "/MC_XS/" in histograms
    assert histograms == (tmp_path / "fresh" / HISTOGRAMS).read_text()


@pytest.mark.parametrize("model", ["diphoton-0j", pytest.param("exact", marks=pytest.mark.slow)])
def test_a_given_model_and_a_second_selection(model, tmp_path):
    (tmp_path / "card.yaml").write_text(f"""
        process: g g -> a a
        model: {model}
        generation: {{events: 300, analyses: ["AMPNN_DIPHOTON:DIPHOTON_MASS=120"]}}
    """)
    run("ampnn", "run", "card.yaml", cwd=tmp_path)
    page = (tmp_path / "runs" / "card" / "report.html").read_text("utf-8")
    sherpa, rivet = re.findall(r"(?:s events|inside the cuts)</td><td[^>]*>([^<]+)", page)[:2]
    assert float(rivet) == pytest.approx(float(sherpa), rel=2e-5)
    assert "<p>DIPHOTON_MASS=120</p>" in page


def test_a_target_adds_points_where_the_errors_are_large(tmp_path):
    def study(target):
        (tmp_path / "card.yaml").write_text(f"""
            process: g g -> a a g
            collider: {{energy: 1000}}
            sampling: {{points: 600}}
            target: {{{target}, max_points: 1000}}
            training: {{steps: 2000, batch: 64, layers: [16, 8]}}
            generation: {{events: 20, integration_error: 0.05, exact_weights: false}}
        """)
        output = run("ampnn", "run", "card.yaml", "-o", ".", cwd=tmp_path).stdout
        return output, ampnn.load(tmp_path / "model.ampnn")

    output, first = study("median_error: 0.5")
    assert "the target was reached with 600 points" in output
    assert not list(tmp_path.glob("added-*"))

    output, second = study("error_99: 1e-9")
    assert output.count("reusing") == 2
    assert "NOT confirmed within the budget" in (tmp_path / "report.html").read_text("utf-8")
    assert second.metadata["provenance"]["training_points"] == 540 + 400
    (drawn,), (added,) = tmp_path.glob("points-*"), tmp_path.glob("added-*")
    errors = [Assessment.of(first, Dataset(f).labelled()[0]).errors for f in (drawn, added)]
    assert np.median(np.abs(errors[1])) > 1.5 * np.median(np.abs(errors[0]))
    assert "was trained on" in refusal("validate", tmp_path / "model.ampnn", added)


def test_termination_stops_sherpa_and_keeps_only_what_is_finished(tmp_path):
    (tmp_path / "card.yaml").write_text("process: g g -> a a\ngeneration: {events: 1e8}")
    with running("generate", "card.yaml", "-o", "events", cwd=tmp_path) as program:
        wait_for(lambda: any(tmp_path.rglob("events.hepmc")), program)
        program.send_signal(signal.SIGTERM)
        assert program.wait(timeout=60) == 130
    assert "for the same command to carry on" in (tmp_path / "output").read_text("utf-8")
    assert not (tmp_path / "events").exists()
    assert not list(tmp_path.rglob("*.hepmc*"))
    assert list(tmp_path.glob(".*/kept-*/integration/sherpa/Results.db"))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "jets", "median"), [("jet", 1, 2e-5), ("2jets", 2, 2e-3)])
def test_examples(name, jets, median, tmp_path):
    run("ampnn", "run", ROOT / "examples" / f"diphoton-{name}.yaml", cwd=tmp_path)
    folder = tmp_path / "runs" / f"diphoton-{name}"
    ratios = check_results(folder, jets, tolerance=0.015)
    assert np.median(np.abs(ratios - 1)) < median
    momenta = points(jets, 300, seed=5)
    fresh = (
        ampnn.load(folder / "model.ampnn")(momenta).value
        / ampnn.exact(diphoton(jets))(momenta).value
    )
    assert np.median(np.abs(fresh - 1)) < median
