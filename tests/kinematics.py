"""Phase-space points and Lorentz transformations for tests."""

import numpy as np
from scipy.spatial.transform import Rotation

from ampnn import _core
from ampnn.card.protons import Cuts

METRIC = np.array([1.0, -1.0, -1.0, -1.0])
BASELINE = Cuts()
LOOSE = Cuts(
    leading_photon_pt=0,
    photon_pt=10,
    photon_eta=3.5,
    isolation_radius=0,
    jet_pt=8,
    jet_eta=4,
    jet_radius=0.05,
    separation=0.05,
)
# Each of these cuts rejects some points that pass all the others.
UNUSUAL = Cuts(
    leading_photon_pt=35,
    photon_pt=18,
    photon_eta=2.1,
    diphoton_mass=25,
    isolation_radius=1.1,
    isolation_epsilon=1.5,
    jet_pt=14,
    jet_eta=2.6,
    jet_radius=0.8,
    separation=0.6,
)


def diphoton(jets):
    return "g g -> a a" + " g" * jets


def dot(p, q):
    return np.sum(p * q * METRIC, axis=-1)


def points(jets, count, cuts=BASELINE, seed=0):
    """Laboratory momenta at 1 TeV inside the cuts."""
    return points_of(diphoton(jets), count, cuts, seed)


def points_of(process, count, cuts=BASELINE, seed=0, energy=1000):
    space = _core.PhaseSpace(_core.Process(process), energy, cuts.to_core(), _core.Mapping.FLAT)
    random = np.random.default_rng(seed).random((30 * count + 1000, space.dimensions))
    random[:, 0] *= 0.6  # low partonic energies, where the cross section is
    momenta, weight = space.generate(random)
    assert np.count_nonzero(weight) >= count
    return momenta[weight > 0][:count]


def from_collider_variables(pt, eta, phi, recoiler):
    """Arrays have a column for each outgoing leg. One leg takes the others' recoil."""
    transverse = pt * np.exp(1j * phi)
    transverse[:, recoiler] -= transverse.sum(axis=1)
    pt = np.abs(transverse)
    outgoing = np.stack(
        [pt * np.cosh(eta), transverse.real, transverse.imag, pt * np.sinh(eta)], -1
    )
    beams = [np.sum(pt * np.exp(s * eta), axis=1)[:, None] * [0.5, 0, 0, s / 2] for s in (1, -1)]
    return np.concatenate([np.stack(beams, axis=1), outgoing], axis=1)


def boost(momenta, frame):
    """From the rest frame of the four-vector `frame`."""
    velocity = frame / np.sqrt(dot(frame, frame))[..., None]
    along = np.sum(momenta[..., 1:] * velocity[..., 1:], axis=-1, keepdims=True)
    energy, gamma = momenta[..., :1], velocity[..., :1]
    space = momenta[..., 1:] + (energy + along / (1 + gamma)) * velocity[..., 1:]
    return np.concatenate([gamma * energy + along, space], axis=-1)


def random_frame(momenta, seed):
    rng = np.random.default_rng(seed)
    rotated = momenta.copy()
    rotated[..., 1:] = momenta[..., 1:] @ Rotation.random(rng=rng).as_matrix()
    velocity = rng.normal(size=3)
    return boost(rotated, np.array([np.sqrt(1 + velocity @ velocity), *velocity]))


def add_soft_gluon(momenta, fraction):
    """Append a gluon with this fraction of the partonic energy; the others recoil together."""
    total = momenta[:, :1] + momenta[:, 1:2]
    at_rest = boost(momenta[:, 2:], total * METRIC)
    energy = np.sqrt(dot(total, total))[..., None]
    gluon = boost(fraction * energy * np.array([1, 0.48, 0.64, 0.6]), total)
    rest = total - gluon
    recoiled = boost(at_rest * np.sqrt(dot(rest, rest))[..., None] / energy, rest)
    return np.concatenate([momenta[:, :2], recoiled, gluon], axis=1)


def _spoil(leg, component, change):
    def spoilt(momenta):
        momenta = momenta.copy()
        momenta[..., leg, component] = change(momenta[..., leg, component])
        return momenta

    return spoilt


# Ways to make momenta invalid, by what the message must say.
FAULTS = {
    "leg 3 is NaN or infinite": _spoil(2, 1, lambda x: np.nan),
    "leg 1 is NaN or infinite": _spoil(0, 0, lambda x: np.inf),
    "leg 4 is off shell": _spoil(3, 0, lambda x: x * 1.001),
    "momentum is not conserved": _spoil(2, slice(None), lambda x: x * 1.001),
    "momenta must be physical": _spoil(slice(0, 2), slice(None), lambda x: -x),
}
