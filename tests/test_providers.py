"""The call signature that surrogates and the exact amplitude share."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from kinematics import FAULTS, points
from support import run


@pytest.fixture(params=["exact", "surrogate"])
def provider(request):
    return ampnn.exact("g g -> a a g") if request.param == "exact" else ampnn.load("diphoton-1j")


def test_any_leading_shape(provider):
    momenta = points(1, 6)
    flat = provider(momenta).value
    assert_array_equal(provider(momenta.reshape(2, 3, 5, 4)).value, flat.reshape(2, 3))
    assert_array_equal(provider(np.asfortranarray(momenta)[::2]).value, flat[::2])
    assert provider(momenta[0].tolist()).value == flat[0]
    assert provider(momenta[0]).error.shape == ()
    assert provider(momenta[:0]).in_domain.shape == (0,)


def test_couplings_are_applied_at_each_call(provider):
    momenta = points(1, 3)
    base = provider(momenta)
    alpha_s = np.array([0.1, 0.118, 0.2])
    result = provider(momenta, mu=500, alpha_s=alpha_s, alpha=2 / 137.035999084)
    assert_allclose(result.value, base.value * (alpha_s / 0.118) ** 3 * 4, rtol=1e-13)
    assert_allclose(result.error / result.value, base.error / base.value, rtol=1e-13)


@pytest.mark.parametrize("cause", FAULTS)
def test_invalid_momenta(provider, cause):
    momenta = points(1, 60)
    momenta[55] = FAULTS[cause](momenta[55])
    with pytest.raises(ampnn.AmpnnError, match=f"^point 55: .*{cause}"):
        provider(momenta)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"momenta": points(2, 1)}, r"shape \(\.\.\., 5, 4\), not \(1, 6, 4\)"),
        ({"momenta": points(1, 1) + 0j}, "must be real numbers"),
        ({"alpha_s": np.nan}, "alpha_s must be a positive number, not nan"),
        ({"mu": -1}, "mu must be a positive number"),
        ({"alpha": [1, 2, 3]}, r"alpha must be a number, or an array of shape \(2,\)"),
    ],
)
def test_invalid_arguments(provider, arguments, cause):
    with pytest.raises(ampnn.AmpnnError, match=cause):
        provider(**{"momenta": points(1, 2)} | arguments)


@pytest.mark.parametrize(
    ("process", "cause"),
    [
        ("g g a a", "expected an arrow"),
        ("gg -> aa", "two incoming particles"),
        ("g g -> a", "2 to 5 outgoing"),
        ("g g -> a x", "'x' is not a particle"),
    ],
)
def test_invalid_process(process, cause):
    with pytest.raises(ampnn.AmpnnError, match=cause):
        ampnn.exact(process)


def test_evaluation_needs_no_tensorflow():
    script = f"""
import sys, ampnn
momenta = {points(1, 1).tolist()}
ampnn.load("diphoton-1j")(momenta), ampnn.exact("g g -> a a g")(momenta)
print(sorted(set(sys.modules) & {{"tensorflow", "keras", "pyarrow", "matplotlib"}}))
"""
    assert run(sys.executable, "-c", script).stdout == "[]\n"
