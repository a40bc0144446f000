"""The domain guard: a point is flagged, or else its error is honest."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import _core
from ampnn.card.protons import Cuts
from kinematics import diphoton, from_collider_variables, points

PHOTON, OTHER_PHOTON, GLUON, LAST = 0, 1, 2, -1


def with_pt(leg, value):
    def edit(pt, eta, phi, rng):
        pt[:, leg] = value

    return edit


def with_eta(leg, value):
    def edit(pt, eta, phi, rng):
        eta[:, leg] = value

    return edit


def close_to(leg, other, distance):
    def edit(pt, eta, phi, rng):
        angle = rng.uniform(0, 2 * np.pi, len(pt))
        eta[:, leg] = eta[:, other] + distance * np.cos(angle)
        phi[:, leg] = phi[:, other] + distance * np.sin(angle)

    return edit


def edited_points(jets, edit, count):
    """Points like those inside the baseline cuts, but for one change."""
    rng, shape = np.random.default_rng(1), (count, 2 + jets)
    pt = [40, 30, 20, 20][: shape[1]] * np.exp(rng.exponential(0.4, shape))
    eta, phi = rng.uniform(-2.37, 2.37, shape), rng.uniform(0, 2 * np.pi, shape)
    edit(pt, eta, phi, rng)
    return from_collider_variables(pt, eta, phi, recoiler=OTHER_PHOTON)


EDITS = {
    "1 GeV gluon": with_pt(LAST, 1),
    "0.01 GeV gluon": with_pt(LAST, 0.01),
    "3 GeV photon": with_pt(PHOTON, 3),
    "20 TeV photon": with_pt(PHOTON, 20_000),
    "forward photon": with_eta(PHOTON, 5),
    "forward gluon": with_eta(LAST, 8),
    "gluon in a photon's cone": close_to(LAST, PHOTON, 0.1),
}
CASES = [
    *(pytest.param(j, edit, id=f"{j}j, {name}") for j in (1, 2) for name, edit in EDITS.items()),
    pytest.param(2, close_to(LAST, GLUON, 0.02), id="gluons 0.02 apart"),
    pytest.param(2, close_to(LAST, GLUON, 0.28), id="gluons 0.28 apart"),
    pytest.param(0, with_eta(PHOTON, 4), id="0j, forward photon"),
]


@pytest.mark.parametrize(("jets", "edit"), CASES)
def test_a_point_is_flagged_or_within_five_sigma(jets, edit):
    momenta = edited_points(jets, edit, 60 if jets == 2 else 300)
    result = ampnn.load(f"diphoton-{jets}j")(momenta)
    assert np.isfinite([result.value, result.error]).all()
    trusted = result.in_domain
    exact = ampnn.exact(diphoton(jets))(momenta[trusted]).value
    assert np.all(np.abs(result.value[trusted] - exact) < 5 * result.error[trusted])


@pytest.mark.parametrize("jets", [0, 1, 2])
def test_harder_cuts_are_inside(jets):
    cuts = Cuts(leading_photon_pt=60, photon_pt=50, diphoton_mass=120, jet_pt=25, separation=0.7)
    assert ampnn.load(f"diphoton-{jets}j")(points(jets, 300, cuts)).in_domain.all()


def test_blha_sends_flagged_points_to_the_exact_amplitude(olp_client):
    outside = edited_points(1, close_to(LAST, PHOTON, 0.1), 5)
    momenta = np.concatenate([points(1, 5), outside])
    result = ampnn.load("diphoton-1j")(momenta)
    assert_array_equal(result.in_domain, [True] * 5 + [False] * 5)
    served = olp_client(str(_core.Process(diphoton(1))), momenta)[0]
    assert_array_equal(served[:5], result.value[:5])
    assert_allclose(served[5:], ampnn.exact(diphoton(1))(outside).value, rtol=1e-9)
