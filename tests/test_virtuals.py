"""The shipped models of virtual corrections, from Python."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ampnn
from ampnn import AmpnnError
from ampnn.card.leptons import LeptonCuts
from ampnn.validation import Assessment
from ampnn.virtuals import at_scale
from annihilation import (
    LOOP,
    REFERENCES,
    Z_CONSTANTS,
    events,
    quark_line,
    reference,
    weighted_points,
)
from kinematics import METRIC, random_frame
from support import DATA

# The median error in k, and one that a few points may exceed.
TARGETS = {"ee-3j": (1e-5, 3e-4), "ee-4j": (1.5e-4, 2e-3), "ee-5j": (2.5e-3, 2.5e-2)}
PARTONS = [3, 4, 5]


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("factor", [None, 1 / 8, 8])
def test_accuracy_and_errors(name, factor):
    assessment = Assessment.of(ampnn.load(name), reference(name))
    if factor is not None:
        assessment = assessment.at_scale(factor)
    median, tail = TARGETS[name[:5]]
    accuracy = assessment.accuracy()
    assert accuracy["pole_median_error"] < accuracy["median_error"] < median
    assert np.sum(np.abs(assessment.errors) > tail) <= 2
    assert abs(accuracy["within_one_sigma"] - 0.7) < 0.03 + 1.4 / np.sqrt(accuracy["points"])
    assert accuracy["outside_domain"] == 0


@pytest.mark.parametrize("partons", PARTONS)
def test_scale_and_coupling_are_exact(partons):
    model, momenta = ampnn.load(f"ee-{partons}j"), events(quark_line(partons), 20)
    central, shifted = model(momenta, mu=1000.0), model(momenta, mu=3.0, alpha_s=0.236, alpha=0.1)
    double = -LOOP * (8 / 3 + 3 * (partons - 2))
    log, running = np.log(3.0**2 / 1000**2), LOOP * (partons - 2) * (11 / 2 - 5 / 3)
    assert_allclose(shifted.double_pole, 2 * double, rtol=1e-14)
    assert_allclose(shifted.single_pole, 2 * (central.single_pole + double * log))
    slope = central.single_pole + running + double * log / 2
    assert_allclose(shifted.value, 2 * (central.value + slope * log))
    assert central.born is None


def test_labels_move_between_scales_as_madloops_do():
    """The model knows k at sqrt(s) alone, and MadLoop gave it up to eight times away."""
    points, model = reference("ee-3j"), ampnn.load("ee-3j")
    moved = at_scale(model.process, 5, points)
    result = model(points.momenta, mu=1000.0)
    assert np.median(np.abs(moved.value - result.value)) < 1e-5
    assert_allclose(moved.single_pole, result.single_pole, atol=1e-7)


@pytest.mark.parametrize("partons", PARTONS)
def test_any_frame_and_order_of_the_legs(partons):
    name, momenta = f"ee-{partons}j", events(quark_line(partons), 30)
    expected = ampnn.load(name)(momenta, mu=500.0)
    assert np.ptp(expected.value) > 0.1
    moved = ampnn.load(name)(random_frame(momenta, partons), mu=500.0)
    assert moved.in_domain.all()
    assert_allclose(moved.value, expected.value, atol=2e-6)
    legs = np.array(["e-", "e+", "b", "b~", "g", "g", "g"])
    for outgoing in itertools.islice(itertools.permutations(range(2, 2 + partons)), 0, None, 5):
        order = [1, 0, *outgoing]
        model = ampnn.load(name, "e+ e- -> " + " ".join(legs[order[2:]]))
        assert_allclose(model(momenta[:, order], mu=500.0).value, expected.value, atol=2e-6)


def test_cp_is_a_symmetry_but_parity_is_not():
    model, momenta = ampnn.load("ee-4j"), events(quark_line(4), 50)
    value = model(momenta).value
    assert_allclose(model(momenta[:, [1, 0, 3, 2, 4, 5]] * METRIC).value, value, atol=2e-6)
    assert np.median(np.abs(model(momenta * METRIC).value - value)) > 1e-4


def test_domain():
    model, momenta = ampnn.load("ee-4j"), events(quark_line(4), 3000)
    assert model(momenta).in_domain.all()
    assert not model(0.99 * momenta).in_domain.any()
    loose = LeptonCuts(y_cut=1e-7, resolved_y=0)
    momenta, weight = weighted_points(quark_line(4), 10_000, cuts=loose, flat=False)
    singular = momenta[weight > 0]
    energies = np.sort(singular[:, 2:, 0], axis=1)
    for rows in (energies[:, 0] < 0.01, energies[:, 1] < 20):  # one far too soft, or two soft
        assert rows.sum() > 100
        assert not model(singular[rows]).in_domain.any()


def test_z_pole_models_cover_the_resonance():
    model = ampnn.load("ee-3j-zpole-u", f"mu- mu+ -> c c~ g {Z_CONSTANTS}")
    cuts = LeptonCuts(y_cut=0, resolved_y=0, jet_y=1e-5)
    for energy, is_covered in [(88.5, True), (91.1876, True), (94, True), (100, False)]:
        momenta = events(model.process, 500, energy=energy, cuts=cuts, flat=False)
        assert np.all(model(momenta).in_domain == is_covered)


@pytest.mark.parametrize(
    "process", ["e- e+ -> u u~ g", "e- e+ -> d d~ g [mz=91]", "d d~ -> e- e+ g", quark_line(4)]
)
def test_other_processes_are_refused(process):
    with pytest.raises(AmpnnError, match="was trained for 11 -11 -> 1 -1 21 "):
        ampnn.load("ee-3j", process)


def test_replicas_scatter_by_the_error():
    model, momenta = ampnn.load("ee-5j"), events(quark_line(5), 200)
    result = model(momenta, mu=300.0)
    deviations = result.value[:, None] * (model.replica_ratios(momenta, mu=300.0) - 1)
    assert_allclose(deviations.mean(axis=1), 0, atol=1e-12)
    assert np.median(deviations.std(axis=1) / result.error) == pytest.approx(1)


STORED = {
    "virtual": [
        [-0.291677, 0.146116, -1.771376],
        [0.003246, 0.00335, 0.00303],
        [-0.644143, -0.45681, -1.009846],
    ],
    "antenna": [
        [-0.267807, 0.154189, -1.857365],
        [0.024544, 0.029183, 0.022314],
        [-0.641538, -0.453847, -1.01147],
    ],
}


@pytest.mark.parametrize("name", STORED)
def test_stored_models_keep_their_values(name):
    points = reference("ee-4j")[:3]
    result = ampnn.load(DATA / f"format-2-{name}.ampnn")(points.momenta, mu=points.mu)
    assert_allclose([result.value, result.error, result.single_pole], STORED[name], atol=1e-5)
