"""Virtual corrections through BLHA."""

from ctypes import byref, c_double

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ampnn
from annihilation import LOOP, events, quark_line, reference, spoiled, stand_in_exact
from support import DATA

PROCESS = "11 -11 -> 1 -1 21\n"
POINTS = reference("ee-3j")
# As Sherpa 2.2.16's add-on writes it, with its default constants.
LHOLE_ORDER = """
MatrixElementSquareType  CHsummed
CorrectionType           QCD
IRregularisation         DRED
AlphasPower              1
AlphaPower               2
OperationMode            CouplingsStrippedOff
ResonanceTreatment       ComplexMassScheme
EWRenormalisationScheme  alphaMZ

Z_mass                   91.1876
Z_width                  2.4952
W_mass                   80.385
W_width                  2.085
sin_th_2                 0.222930264956
H_mass                   125
H_width                  0.00407
top_mass                 173.21
top_width                2
bottom_mass              0
bottom_width             0

# process list
11 -11 -> 21 1 -1
11 -11 -> 21 4 -4
"""


@pytest.mark.parametrize(
    "lines",
    ["", "AmplitudeType Loop", "MatrixElementSquareType CHsummed", "Extra AmpnnEngine onnx"],
)
def test_slots_are_the_poles_and_the_finite_part_over_the_born_then_one(olp, lines):
    assert olp.start(f"{lines}\n{PROCESS}"), olp.error
    assert olp.set("alphas", 0.236) == 1
    result, accuracy = olp(POINTS.momenta[0], mu=POINTS.mu[0])
    expected = 2 * np.array([-17 / 3 * LOOP, POINTS.single_pole[0], POINTS.value[0]])
    assert_allclose(result, [*expected, 1, *[-1] * 8], atol=1e-4)
    stated = ampnn.load("ee-3j")(POINTS.momenta[0], mu=POINTS.mu[0])
    assert accuracy == pytest.approx(stated.error / abs(stated.value), rel=0.1)


@pytest.mark.parametrize(("scheme", "shift"), [("tHV", 0), ("DRED", 7 / 3), ("FDH", 7 / 3)])
def test_schemes(olp, scheme, shift):
    """Two quarks shift the finite part by C_F, and two gluons by C_A / 3."""
    four = "11 -11 -> 1 -1 21 21\n"
    assert olp.start(f"{four}IRregularisation {scheme}\n{four}")
    (point,) = events(quark_line(4), 1)
    difference = olp(point, 2)[0] - olp(point, 1)[0]
    assert_allclose(difference[:4], [0, 0, LOOP * shift, 0], atol=1e-12)


def test_sherpas_generic_dialect(olp, tmp_path):
    assert olp.option("mZ=91.1876") == 2  # no process depends on it yet
    assert olp.sign(LHOLE_ORDER, tmp_path / "contract.lh"), olp.error
    contract = (tmp_path / "contract.lh").read_text()
    assert contract.count("| OK") == 19
    assert olp.start(contract)
    for label, name in [(1, "ee-3j-zpole-d"), (2, "ee-3j-zpole-u")]:
        points, result = reference(name), np.zeros(4)
        legs = np.pad(points.momenta[0, [0, 1, 4, 2, 3]], [(0, 0), (0, 1)])
        olp.library.OLP_EvalSubProcess(
            label, legs.ctypes, c_double(points.mu[0]), byref(c_double(1)), result.ctypes
        )
        expected = [-17 / 3, points.single_pole[0] / LOOP, points.value[0] / LOOP + 11 / 6]
        assert_allclose(2 * np.pi * result[:3] / result[3], expected, atol=2e-3)
        assert_allclose(olp(legs[:, :4], label, points.mu[0])[0][:4], result)
    assert olp.option("wZ = 2.4952") == 1
    assert olp.option("mZ=91") == 0
    assert "mass(23) is 91" in olp.error
    assert np.isnan(olp(legs[:, :4])[0][:4]).all()
    assert olp.option("mZ") == 0


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        (f"AmplitudeType LoopInduced\n{PROCESS}", "order it with AmplitudeType Loop"),
        ("AmplitudeType Loop\n21 21 -> 22 22 21", "no tree amplitude"),
        (f"AlphasPower 2\n{PROCESS}", "must be 1"),
        (f"Z_mass 91\n{PROCESS}", "ships no model"),
        (f"Extra AmpnnModel ee-3j\nZ_width 2.5\n{PROCESS}", "was trained for"),
        (f"bottom_mass 4.8\n{PROCESS}", "quark 5 has a mass"),
        (f"sin_th_2 0.231\n{PROCESS}", "sw2 is 0.231"),
        (f"Z_mass heavy\n{PROCESS}", "expected a number"),
        (f"Extra AmpnnReweight all\n{PROCESS}", "no exact provider"),
        ("Extra AmpnnReweight all\n21 21 -> 22 22 21", "for virtual corrections"),
        ("2 -2 -> 11 -11 21", "only for e+ e-"),
    ],
)
def test_refusals(olp, order, cause):
    assert olp.start(order) == 0
    assert cause in olp.error


def test_a_point_outside_the_domain_is_flagged(olp):
    assert olp.start(PROCESS)
    assert olp(POINTS.momenta[0] / 2)[1] == 1


def test_a_model_allocates_nothing(olp_client):
    momenta = events(quark_line(5), 5)
    assert not olp_client("11 -11 -> 1 -1 21 21 21\n", momenta)[3].any()
    model = f"Extra AmpnnModel {DATA / 'format-2-antenna.ampnn'}\n11 -11 -> 1 -1 21 21\n"
    assert not olp_client(model, events(quark_line(4), 5))[3].any()


def reweighted(olp, folder, policy, is_honest=True):
    """The errors of the finite part and of the single pole, for a model that is off in both."""
    model = spoiled("ee-3j", folder / "spoiled.ampnn", is_honest)
    lines = f"Extra AmpnnModel {model}\nExtra AmpnnExact {stand_in_exact(folder)}\n"
    assert olp.start(f"{lines}Extra AmpnnReweight {policy}\n{PROCESS}"), olp.error
    momenta = events(quark_line(3), 4000)
    exact = ampnn.load("ee-3j")(momenta, mu=700.0)
    served = np.array([olp(point, mu=700.0)[0] for point in momenta])
    return np.array([served[:, 2] - exact.value, served[:, 1] - exact.single_pole])


def test_reweighting_is_unbiased(olp, tmp_path):
    bias = reweighted(olp, tmp_path, "off").mean(axis=1)
    assert np.all(np.abs(bias) > 0.01)
    assert_allclose(np.median(reweighted(olp, tmp_path, "all"), axis=1), 0, atol=1e-12)
    assert_allclose(reweighted(olp, tmp_path, "random 0.5").mean(axis=1), bias / 2, rtol=0.06)
    sampled = reweighted(olp, tmp_path, "sampled")
    error = sampled.std(axis=1) / np.sqrt(sampled.shape[1])
    assert np.all(np.abs(sampled.mean(axis=1)) < 4 * error)
    assert np.all(4 * error < np.abs(bias) / 4)
    assert_allclose(np.median(sampled, axis=1), bias, rtol=1e-3)  # most points cost nothing


def test_audit_fails_a_model_that_understates_its_errors(olp, tmp_path):
    assert np.isnan(reweighted(olp, tmp_path, "sampled", is_honest=False)).any()
    assert "the audit failed" in olp.error
