import ctypes
import itertools
import shutil
from collections import Counter
from ctypes import byref, c_double, c_int

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ampnn
from ampnn import installation
from kinematics import FAULTS, add_soft_gluon, dot, points, points_of
from olp_library import POINT
from support import DATA, edit_model

FIVE_LEGS = "21 21 -> 22 22 21\n"
VALUE = ampnn.load("diphoton-1j")(POINT).value


def test_version_2_order_with_several_processes_and_models(olp, tmp_path):
    model = shutil.copy(DATA / "format-1.ampnn", tmp_path / "My Model.ampnn")
    assert olp.start(f"""
        InterfaceVersion BLHA2
        Model SMdiag
        CorrectionType QCD
        IRregularisation CDR
        AmplitudeType LoopInduced
        AccuracyTarget 1e-4
        CouplingPower QED 2
        CouplingPower QCD 2
        21 21 -> 22 22
        CouplingPower QCD 3
        21 21 -> 21 22 22
        Extra AmpnnModel exact
        {FIVE_LEGS}
        Extra AmpnnModel {model}
        {FIVE_LEGS}
    """) == 1, olp.error  # fmt: skip
    four_legs = points(0, 1)[0]
    assert olp(four_legs, 1)[0][0] == ampnn.load("diphoton-0j")(four_legs).value
    assert_allclose(olp(POINT[[0, 1, 4, 2, 3]], 2)[0], [VALUE, 0, 0, 0, *[-1] * 8], rtol=1e-12)
    assert olp(label=3)[0][0] == ampnn.exact(FIVE_LEGS)(POINT).value
    assert olp(label=4)[0][0] == ampnn.load(model)(POINT).value


def test_order_as_people_type_it(olp):
    text = "\ufeff# a title\r\n\r\nAMPLITUDETYPE\tloopinduced # why\r\n  21  21->22 22 21 \r\n"
    assert olp.start(text) == 1, olp.error
    assert olp()[0][0] == VALUE


def test_njet_spelling_uses_slot_4(olp):
    assert olp.start(f"AmplitudeType loopsq\nAlphasPower 1\nExtra NJetNf 5\n{FIVE_LEGS}") == 1
    assert_allclose(olp()[0], [0, 0, 0, 0, VALUE, *[0] * 6, -1], rtol=0)


@pytest.mark.parametrize(
    ("line", "factor"),
    [
        ("MatrixElementSquareType CHsummed", 4 * 64 * 2),
        ("MatrixElementSquareType CHaveraged", 1),
        ("Extra HelAvgInitial no", 4),
        ("Extra ColAvgInitial No", 64),
        ("Extra MCSymmetrizeFinal no", 2),
    ],
)
def test_normalisation(olp, line, factor):
    assert olp.start(f"{FIVE_LEGS}{line}\n{FIVE_LEGS}") == 1
    assert [olp(label=label)[0][0] for label in (1, 2)] == [VALUE, VALUE * factor]


def test_signing_and_contracts(olp, tmp_path):
    contract, answer = tmp_path / "contract.lh", tmp_path / "answer.lh"
    assert olp.sign(f"# note\nCorrectionType QCD\n21 21 -> 22 22\n{FIVE_LEGS}", contract) == 1
    signed = "# note\nCorrectionType QCD | OK\n21 21 -> 22 22 | 1 1\n21 21 -> 22 22 21 | 1 2\n"
    assert contract.read_text() == signed
    assert olp.start(signed.replace("| 1 2", "| 1 0")) == 1
    assert olp(label=0)[0][0] == VALUE

    order = f"Extra AnswerFile {answer}\nCorrectionType EW\n{FIVE_LEGS}"
    assert olp.start(order) == 0
    assert "CorrectionType EW | Error: unsupported value" in answer.read_text()
    assert olp.order.read_text() == order


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ("", "names no process"),
        ("Extra HelAvgInital no\n" + FIVE_LEGS, "line 1, 'Extra HelAvgInital no': unknown keyword"),
        ("AmplitudeType Loop\n" + FIVE_LEGS, "no tree amplitude"),
        ("OperationMode CouplingsStrippedOff\n" + FIVE_LEGS, "includes all couplings"),
        ("AlphasPower 1\n" + FIVE_LEGS, "alpha_s is ordered as 1, but must be 3"),
        ("Extra NJetNf 4\n" + FIVE_LEGS, "NJetNf is ordered as 4, but must be 5"),
        ("MassiveParticles 5 6\n" + FIVE_LEGS, "the quarks in the loop are massless"),
        ("Extra AmpnnModel gone.ampnn\n" + FIVE_LEGS, "'gone.ampnn': No such file"),
        ("Extra AmpnnModel diphoton-2j\n" + FIVE_LEGS, "trained for 21 21 -> 22 22 21 21, not for"),
        ("1 -1 -> 22 22\n", "is not loop-induced"),
        ("21 21 -> 22 22 | 1 1\n21 21 -> 22 22 21 | 1 1\n", "label 1 is used twice"),
        ("21 21 -> 22 22 | Error: no\n", "the contract rejects this line"),
        pytest.param("#" * (1 << 20) + "\n", "over the limit of 1 MiB", id="large"),
    ],
)
def test_refused_orders(olp, order, cause, capfd):
    assert olp.start(FIVE_LEGS) == 1
    assert olp.start(order) == 0
    assert cause in olp.error
    assert capfd.readouterr().err == f"ampnn: {olp.error}\n"
    assert np.isnan(olp()[0][0])
    assert olp.error == "OLP_Start has not succeeded"


def test_parameters(olp, tmp_path):
    olp.start(FIVE_LEGS)
    assert [olp.set("alphaS", 0.236), olp.set("alpha", 3 / 137.035999084)] == [1, 1]
    assert [olp.set("mass(23)", 91), olp.set("mass(6)", 173)] == [2, 2]
    assert_allclose(olp()[0][0], VALUE * 8 * 9, rtol=1e-14)
    olp.library.OLP_PrintParameter(bytes(tmp_path / "parameters"))
    assert "alphas 0.236\n" in (tmp_path / "parameters").read_text()


@pytest.mark.parametrize(
    ("key", "bad", "good", "cause"),
    [("mass(5)", 4.75, 0, "quark 5 has a mass of 4.75 GeV"), ("alphas", -1, 0.118, "alpha_s must")],
)
def test_a_refused_parameter_fails_evaluations(olp, key, bad, good, cause):
    olp.start(FIVE_LEGS)
    assert olp.set(key, bad) == 0
    assert np.isnan(olp()[0][0])
    assert cause in olp.error
    olp.set(key, good)
    assert olp()[0][0] == VALUE


def test_another_electroweak_scheme_needs_alpha(olp):
    assert olp.start(f"EWScheme alphaGF\n{FIVE_LEGS}") == 1
    assert np.isnan(olp()[0][0])
    assert "alpha must be given" in olp.error
    olp.set("alpha", 1 / 132.507)
    assert_allclose(olp()[0][0], VALUE * (137.035999084 / 132.507) ** 2, rtol=1e-14)


def test_info(olp):
    buffers = [ctypes.create_string_buffer(size) for size in (15, 15, 255)]
    olp.library.OLP_Info(*buffers)
    assert [buffer.value.decode() for buffer in buffers[:2]] == ["ampnn", ampnn.__version__]


@pytest.mark.parametrize("cause", FAULTS)
def test_invalid_momenta(olp, cause):
    olp.start(FIVE_LEGS)
    result, accuracy = olp(FAULTS[cause](POINT))
    assert np.isnan(result[0])
    assert accuracy == 1
    assert cause in olp.error
    assert olp()[0][0] == VALUE


def test_unknown_label_and_null_pointers(olp):
    olp.start(FIVE_LEGS)
    assert np.isnan(olp(label=2)[0][0])
    assert olp.error == "no process has the label 2"
    for function, arguments in [
        ("OLP_EvalSubProcess2", 5),
        ("OLP_SetParameter", 4),
        ("OLP_Start", 2),
    ]:
        getattr(olp.library, function)(*[None] * arguments)
        assert "null pointer" in olp.error


def test_outside_the_domain(olp, tmp_path):
    soft = add_soft_gluon(points(0, 1), 1e-4)[0]
    # No exact amplitude has four flavours.
    orphan = edit_model(DATA / "format-1.ampnn", tmp_path / "orphan.ampnn", light_flavours=4)
    assert olp.start(f"{FIVE_LEGS}Extra AmpnnModel {orphan}\n{FIVE_LEGS}") == 1
    result, accuracy = olp(soft)
    assert result[0] == ampnn.exact(FIVE_LEGS)(soft).value
    assert accuracy < 1e-3
    assert olp(soft, label=2)[1] == 1


def test_constants_are_checked_against_the_process(olp):
    assert olp.start("Extra AmpnnModel envelope\n21 21 -> 25 21 21 [mt=170]") == 1
    point = points_of("g g -> H g g", 1)[0]
    for key, right, wrong in [
        ("mass(6)", 170, 173),
        ("mass(25)", 125, 126),
        ("sw2", 0.2222, 0.23),
        ("yuk(6)", 170, 160),
    ]:
        assert olp.set(key, wrong) == 0
        assert np.isnan(olp(point)[0][0])
        assert f"{key} is {wrong}, but 'envelope' holds for" in olp.error
        assert olp.set(key, right) == (1 if key.startswith("mass") else 2)
        assert olp(point)[0][0] > 0


def test_the_exact_ratio_from_a_named_provider(olp, tmp_path):
    (tmp_path / "exact.yaml").write_text(f"""
        exact: {{provider: blha, path: {installation.OLP_LIBRARY}, order: [Extra AmpnnModel exact]}}
    """)
    order = f"Extra AmpnnExact {tmp_path}/exact.yaml\n{FIVE_LEGS}Extra AmpnnExact none\n{FIVE_LEGS}"
    assert olp.start(order) == 1
    legs, ratio = np.pad(POINT, [(0, 0), (0, 1)]), c_double()
    assert olp.library.ampnn_exact_ratio(1, legs.ctypes, byref(ratio)) == 1
    assert ratio.value == pytest.approx(ampnn.exact(FIVE_LEGS)(POINT).value / VALUE, rel=1e-8)
    assert olp.library.ampnn_exact_ratio(2, legs.ctypes, byref(ratio)) == 0
    assert "no exact provider is at hand" in olp.error


def test_colour_orders_follow_the_eikonal_weights(olp):
    olp.start("21 21 -> 22 22 21 21")
    momenta = points(2, 1)[0]
    legs, order = np.pad(momenta, [(0, 0), (0, 1)]), (c_int * 6)()
    drawn = Counter()
    for random in (np.arange(2000) + 0.5) / 2000:
        assert olp.library.ampnn_colour_order(1, legs.ctypes, c_double(random), order) == 4
        drawn[tuple(np.roll(order[:4], -order[:4].index(0)))] += 1
    cycles = [(0, *rest) for rest in itertools.permutations([1, 4, 5])]
    weights = np.array(
        [1 / np.prod(dot(momenta[list(cycle)], momenta[np.roll(cycle, 1)])) for cycle in cycles]
    )
    assert_allclose([drawn[cycle] / 2000 for cycle in cycles], weights / weights.sum(), atol=1e-3)
