import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import installation
from kinematics import add_soft_gluon, diphoton, dot, points, random_frame
from support import DATA, ROOT, compile_program, read_points

every_multiplicity = pytest.mark.parametrize("jets", [0, 1, 2])


@every_multiplicity
def test_agrees_with_madloop(jets):
    momenta, expected = read_points(DATA / f"madloop_diphoton_{jets}j.csv")
    result = ampnn.exact(diphoton(jets))(momenta)
    error = np.abs(result.value / expected - 1)
    assert error.max() < 1e-5
    assert np.median(error) < 1e-8
    assert result.in_domain.all()


@pytest.fixture(scope="module")
def gauge_program(tmp_path_factory):
    includes = [ROOT / "cpp", ROOT / "cpp" / "include", f"{sys.prefix}/include/eigen3"]
    flags = [*(f"-I{path}" for path in includes), installation.LIBRARY_FOLDER / "libampnn.so"]
    return compile_program("gauge.cpp", tmp_path_factory.mktemp("gauge"), *flags)


@every_multiplicity
def test_gauge_invariance(jets, gauge_program):
    momenta = points(jets, 5)
    momenta /= np.sqrt(2 * dot(momenta[:, 0], momenta[:, 1]))[:, None, None]
    incoming = np.concatenate([momenta[:, :2], -momenta[:, 4:], -momenta[:, 2:4]], axis=1)
    gauges = np.stack([incoming, random_frame(incoming, 1), random_frame(incoming, 2)])
    output = subprocess.check_output([gauge_program, str(jets + 2)], input=gauges.tobytes())
    values = np.frombuffer(output).reshape(3, 5)
    assert_allclose(values[1:], values[[0, 0]], rtol=1e-6)


@every_multiplicity
def test_lorentz_parity_and_scale_invariance(jets):
    exact, momenta = ampnn.exact(diphoton(jets)), points(jets, 6, seed=1)
    value = exact(momenta).value
    assert_allclose(exact(random_frame(momenta, jets)).value, value, rtol=1e-6)
    assert_allclose(exact(momenta * [1, -1, 1, 1]).value, value, rtol=1e-6)
    assert_allclose(exact(7 * momenta).value * 49**jets, value, rtol=1e-6)


@every_multiplicity
def test_identical_particles(jets):
    exact, momenta = ampnn.exact(diphoton(jets)), points(jets, 3, seed=2)
    value = exact(momenta).value
    groups = [(0, 1), (2, 3), range(4, 4 + jets)]
    for order in itertools.product(*map(itertools.permutations, groups)):
        assert_allclose(exact(momenta[:, list(itertools.chain(*order))]).value, value, rtol=1e-6)


def test_legs_follow_the_process_string():
    momenta = points(2, 2)
    assert_allclose(
        ampnn.exact("G g > gluon Gamma 21 a")(momenta[:, [0, 1, 4, 2, 5, 3]]).value,
        ampnn.exact("21 21 -> 22 22 21 21")(momenta).value,
        rtol=1e-7,
    )


def soft_limit(jets, count, fraction):
    """The result with one more, soft gluon, and its deviation from the eikonal limit.

    Two or three gluons have a single colour state, so the eikonal factor multiplies |M|^2.
    """
    hard = points(jets, count, seed=3)
    momenta = add_soft_gluon(hard, fraction)
    soft, gluons = momenta[:, -1], [0, 1, *range(4, 4 + jets)]
    eikonal = sum(
        dot(hard[:, i], hard[:, j]) / (dot(hard[:, i], soft) * dot(hard[:, j], soft))
        for i, j in itertools.combinations(gluons, 2)
    )
    colour = 2 * 3 / (len(gluons) - 1)  # -2 Ti.Tj
    symmetry = 1 / (jets + 1)
    limit = (
        4 * np.pi * 0.118 * colour * symmetry * eikonal * ampnn.exact(diphoton(jets))(hard).value
    )
    result = ampnn.exact(diphoton(jets + 1))(momenta)
    return result, np.abs(result.value / limit - 1)


@pytest.mark.parametrize("jets", [0, 1])
def test_soft_gluon_limit(jets):
    far, near = (soft_limit(jets, 8, fraction)[1] for fraction in (3e-3, 3e-4))
    assert near.max() < 1e-2
    assert np.median(near) < np.median(far) / 5


def test_values_that_rounding_spoils_are_flagged():
    result, deviation = soft_limit(0, 100, 3e-5)
    assert deviation.max() > 1e-2
    assert result.in_domain.any()
    assert deviation[result.in_domain].max() < 5e-3


def test_accuracy_estimate_tracks_rounding():
    """Soft gluons cost digits. Two frames round differently, which shows how many."""
    exact = ampnn.exact(diphoton(1))
    momenta = np.concatenate([add_soft_gluon(points(0, 40), f) for f in (1e-2, 1e-4, 1e-6)])
    first, second = exact(momenta), exact(random_frame(momenta, 0))
    difference = np.abs(first.value - second.value)
    assert np.mean(difference < 10 * np.hypot(first.error, second.error)) > 0.9
    relative = (first.error / first.value).reshape(3, -1)
    assert np.median(relative[2]) > 100 * np.median(relative[0])


def test_hopeless_points_are_flagged():
    assert not ampnn.exact(diphoton(2))(add_soft_gluon(points(1, 2), 1e-12)).in_domain.any()


def test_values_depend_on_neither_history_nor_threads():
    jobs = [(ampnn.exact(diphoton(jets)), points(jets, 4, seed=4)) for jets in (2, 0, 1)]
    alone = [exact(momenta[::-1]).value[::-1] for exact, momenta in jobs]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda job: job[0](job[1]).value, jobs))
    assert_array_equal(alone, together)


def test_unsupported_process():
    with pytest.raises(ampnn.AmpnnError, match="no built-in amplitude for 21 21 -> 22 22 21 21 21"):
        ampnn.exact(diphoton(3), "builtin")
