"""The antennae against the known soft and collinear limits of tree and one-loop amplitudes.

The one-loop limits are the leading-colour finite parts of arXiv:hep-ph/0007142 (soft) and
arXiv:hep-ph/9903516 (collinear), with the prefactor exp(eps gamma) of the antennae.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import spence

from ampnn import _core
from ampnn._core import AntennaKind, antenna
from annihilation import events, quark_line
from kinematics import dot

KINDS = [AntennaKind.A, AntennaKind.D, AntennaKind.F]
SMALL = 1e-9
MU2 = 2.7
FRACTIONS = [0.03, 0.3, 0.5, 0.85]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("angle", [0.1, 1, 7])
def test_soft_gluon(kind, angle):
    s_ij, s_jk, s_ik = SMALL, angle * SMALL, 5.0
    tree, ratio = antenna(kind, s_ij, s_jk, s_ik, MU2)
    assert tree == pytest.approx(2 * s_ik / (s_ij * s_jk), rel=1e-7)
    logarithm = np.log(MU2 * s_ik / (s_ij * s_jk))
    assert ratio == pytest.approx(-(logarithm**2) / 2 + 5 * np.pi**2 / 12, abs=1e-5)


@pytest.mark.parametrize("kind", [AntennaKind.A, AntennaKind.D])
@pytest.mark.parametrize("z", FRACTIONS)
def test_gluon_with_the_share_z_along_a_quark(kind, z):
    tree, ratio = antenna(kind, SMALL, 5 * z, 5 * (1 - z), MU2)
    splitting = (1 + (1 - z) ** 2) / z
    assert tree == pytest.approx(splitting / SMALL, rel=1e-7)
    expected = -(np.log(MU2 / (z * SMALL)) ** 2) / 2 + 7 * np.pi**2 / 12 - spence(z)
    if kind == AntennaKind.A:
        expected += 1 / (2 * splitting)
    else:  # D comes from a gluino, whose colour charge ties it to both neighbours
        expected += (
            -(np.log(MU2 / ((1 - z) * SMALL)) ** 2) / 2
            + np.log(MU2 / SMALL) ** 2 / 2
            - spence(1 - z)
        )
    assert ratio == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", [AntennaKind.D, AntennaKind.F])
@pytest.mark.parametrize("z", FRACTIONS)
def test_collinear_gluons(kind, z):
    tree, ratio = antenna(kind, 5 * z, SMALL, 5 * (1 - z), MU2)
    splitting = 2 * (z / (1 - z) + (1 - z) / z + z * (1 - z))
    assert tree == pytest.approx(splitting / SMALL, rel=1e-7)
    expected = (
        -(np.log(MU2 / (z * (1 - z) * SMALL)) ** 2) / 2
        + 2 * np.log(z) * np.log(1 - z)
        + 5 * np.pi**2 / 12
        + 1 / (3 * splitting)
    )
    assert ratio == pytest.approx(expected, abs=1e-5)


def test_symmetries():
    a, b, c = 0.7, 1.9, 0.2
    assert_allclose(antenna(KINDS[0], a, b, c, MU2), antenna(KINDS[0], b, a, c, MU2))
    assert_allclose(antenna(KINDS[1], a, b, c, MU2), antenna(KINDS[1], c, b, a, MU2))
    assert_allclose(antenna(KINDS[2], a, b, c, MU2), antenna(KINDS[2], b, c, a, MU2))


TABLE_2 = {
    3: "132",
    4: "132 142 134 234",
    5: "132 142 152 134 135 145 234 235 245 345",
}


@pytest.mark.parametrize("partons", TABLE_2)
def test_inputs_and_triples_are_the_papers(partons):
    process, mu = _core.Process(quark_line(partons)), 700.0
    momenta = events(quark_line(partons), 1)
    (inputs,), (ratios,), _ = _core.antenna_inputs(process, True, momenta, np.array([mu]))
    p = momenta[0, 2:] / 1000
    s = 2 * dot(p[:, None], p)
    expected, expected_ratios = [*p.ravel(), np.log(0.7**2)], []
    for triple in TABLE_2[partons].split():
        i, j, k = (int(digit) - 1 for digit in triple)
        r = s[j, k] / (s[i, j] + s[j, k])
        mass = s[i, j] + s[j, k] + s[i, k]
        rho = np.sqrt(1 + 4 * r * (1 - r) * s[i, j] * s[j, k] / (mass * s[i, k]))
        expected += [np.log(r), np.log(rho - 1 + 1e-8)]
        kind = KINDS[(i > 1) + (k > 1)]
        expected_ratios.append(3 * antenna(kind, s[i, j], s[j, k], s[i, k], 0.7**2)[1])
    assert_allclose(inputs, [*expected, *np.log(s[np.triu_indices(partons, 1)])], atol=1e-9)
    assert_allclose(ratios, expected_ratios)
