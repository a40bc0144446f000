"""The analysis inside real Rivet."""

import gzip
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ampnn import _core
from ampnn.card import Card
from ampnn.histograms import YodaFile
from ampnn.report.histogram_plots import short_name
from ampnn.simulation import rivet
from ampnn.simulation.analysis import HISTOGRAMS
from ampnn.simulation.generation import generate
from ampnn.simulation.sources import Sources
from kinematics import LOOSE, METRIC, UNUSUAL, boost, diphoton, dot, points

CROSS_SECTION = 3.0


def write_events(path, momenta, weights):
    lines = ["HepMC::Version 2.06.11", "HepMC::IO_GenEvent-START_EVENT_LISTING"]
    for number, (legs, weight) in enumerate(zip(momenta.tolist(), weights, strict=True)):
        lines += [f"E {number} -1 0 0 0 0 0 1 0 0 0 1 {weight}", 'N 1 "Weight"', "U GEV MM"]
        lines += [f"C {CROSS_SECTION} 0.1", f"V -1 0 0 0 0 0 2 {len(legs) - 2} 0"]
        for leg, (e, x, y, z) in enumerate(legs):
            code, (status, end) = 22 if leg in (2, 3) else 21, (11, -1) if leg < 2 else (1, 0)
            lines.append(f"P {leg + 1} {code} {x} {y} {z} {e} 0 {status} 0 0 {end} 0")
    path.write_text("\n".join([*lines, "HepMC::IO_GenEvent-END_EVENT_LISTING\n"]))


def by_name(path):
    file = YodaFile(path)
    return {
        short_name(path).removeprefix("AMPNN_DIPHOTON/"): file.histogram(path)
        for path in file.paths
    }


def observables(momenta):
    """From their definitions, not from the closed forms in the analysis."""

    def pt(p):
        return np.hypot(p[..., 1], p[..., 2])

    def eta(p):
        return np.arcsinh(p[:, 3] / pt(p))

    def dphi(p, q):
        return np.arccos(np.sum(p[:, 1:3] * q[:, 1:3], axis=1) / (pt(p) * pt(q)))

    def ordered(pair):
        swap = (pt(pair[:, 0]) < pt(pair[:, 1]))[:, None]
        return np.where(swap, pair[:, 1], pair[:, 0]), np.where(swap, pair[:, 0], pair[:, 1])

    def direction(p):
        at_rest = boost(p, pair * METRIC)[:, 1:]
        return at_rest / np.linalg.norm(at_rest, axis=1, keepdims=True)

    (a1, a2), (j1, j2) = ordered(momenta[:, 2:4]), ordered(momenta[:, 4:6])
    pair = a1 + a2
    axis = direction(momenta[:, 0]) - direction(momenta[:, 1])  # Collins-Soper
    thrust = (a1 - a2)[:, 1:3] / pt(a1 - a2)[:, None]
    theta_eta = np.arccos(np.tanh((eta(a1) - eta(a2)) / 2))
    result = {
        "pt_a1": pt(a1),
        "pt_a2": pt(a2),
        "pt_j1": pt(j1),
        "pt_j2": pt(j2),
        "pt_aa": pt(pair),
        "m_aa": np.sqrt(dot(pair, pair)),
        "m_jj": np.sqrt(2 * dot(j1, j2)),
        "deta_aa": np.abs(eta(a1) - eta(a2)),
        "eta_aa": np.abs(eta(pair)),
        "y_aa": np.abs(np.arctanh(pair[:, 3] / pair[:, 0])),
        "dphi_aa": dphi(a1, a2),
        "dphi_jj": dphi(j1, j2),
        "at_aa": np.sqrt(pt(pair) ** 2 - np.sum(pair[:, 1:3] * thrust, axis=1) ** 2),
        "phistar_aa": np.tan((np.pi - dphi(a1, a2)) / 2) * np.sin(theta_eta),
        "costhetastar_aa": np.abs(np.sum(direction(a1) * axis, axis=1))
        / np.linalg.norm(axis, axis=1),
        "njets": np.full(len(pair), 2),
        "xs": np.full(len(pair), 0.5),
    }
    for jet, j in [("j1", j1), ("j2", j2)]:
        for photon, a in [("a1", a1), ("a2", a2)]:
            result[f"dr_{jet}_{photon}"] = np.hypot(eta(j) - eta(a), dphi(j, a))
    return result


@pytest.mark.parametrize("jets", [0, 1, 2])
def test_cuts_observables_and_normalisation(jets, tmp_path):
    momenta = points(jets, 5000, LOOSE)
    accepted = UNUSUAL.to_core().accept(_core.Process(diphoton(jets)), momenta)
    # A single wrongly accepted or rejected event changes the total.
    weights = np.where(accepted, 1.0, 10_000.0)
    write_events(tmp_path / "events.hepmc", momenta, weights)
    card = Card(process=diphoton(jets), cuts=UNUSUAL)
    rivet.analyse(card, tmp_path / "events.hepmc", tmp_path / "out.yoda", tmp_path / "log")
    histograms = by_name(tmp_path / "out.yoda")
    per_event = CROSS_SECTION / weights.sum()
    assert_allclose(histograms["xs"].values, accepted.sum() * per_event, rtol=2e-6)
    if jets == 2:
        expected = observables(momenta[accepted])
        assert expected.keys() == histograms.keys()
        for name, histogram in histograms.items():
            counts = np.histogram(expected[name], [*histogram.low, histogram.high[-1]])[0]
            densities = counts * per_event / (histogram.high - histogram.low)
            assert_allclose(histogram.values, densities, rtol=1e-4, err_msg=name)


def test_weighted_events_merge_to_sherpas_total(tmp_path):
    settings = {"events": 3000, "weighted": True, "exact_weights": False, "integration_error": 0.02}
    card = Card(process=diphoton(1), collider={"energy": 1000, "scale": "ht"}, generation=settings)
    summary = generate(card, Sources.of(["diphoton-1j"], card), tmp_path / "events")
    assert len(list(tmp_path.glob("events/shard-*.yoda"))) == 2
    histograms = by_name(tmp_path / "events" / HISTOGRAMS)
    assert histograms["xs"].values[0] == pytest.approx(summary.events[0], rel=1e-5)
    angle = histograms["costhetastar_aa"]
    assert angle.values @ (angle.high - angle.low) == pytest.approx(summary.events[0], rel=1e-5)
    assert abs(summary.events[0] - summary.integration[0]) < 4 * summary.events[1]


@pytest.mark.parametrize("jets", [0, 1, 2])
def test_showered_events_through_a_stock_analysis(jets, tmp_path):
    analysis = "ATLAS_2017_I1591327"
    settings = {"events": 100, "shower": True, "analyses": [analysis], "integration_error": 0.1}
    card = Card(process=diphoton(jets), collider={"energy": 8000}, generation=settings)
    summary = generate(card, Sources.of([f"diphoton-{jets}j"], card), tmp_path / "events")

    lines = gzip.decompress((tmp_path / "events" / "events-0.hepmc.gz").read_bytes()).splitlines()
    particles = [line.split() for line in lines if line.startswith(b"P ")]
    final = np.array([abs(int(fields[2])) for fields in particles if fields[8] == b"1"])
    assert np.sum(final == 211) > 10 * 100
    assert not np.isin(final, [1, 2, 3, 4, 5, 21]).any()
    log = (tmp_path / "events" / "sherpa-0.log").read_text()
    assert not re.search("colou?r|error", log.split("generates events")[1], re.IGNORECASE)

    histograms = by_name(tmp_path / "events" / HISTOGRAMS)
    mass = histograms[f"{analysis}/d02-x01-y01"]
    femtobarns = mass.values @ (mass.high - mass.low)
    assert 0.4 < femtobarns / 1000 / summary.events[0] < 1.001
    # The shower adds jets.
    assert histograms["njets"].values[jets + 1 :].any()
