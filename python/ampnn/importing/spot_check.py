"""Imported values against the built-in amplitude: a wrong factor would reach every prediction."""

import itertools
from collections.abc import Iterator

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError, Process
from ampnn.arrays import Floats
from ampnn.providers import exact

_POINTS = 9


def _look_alikes(process: Process) -> Iterator[Process]:
    """The same legs in another order, with or without a top loop."""
    for outgoing in sorted(set(itertools.permutations(process.codes[2:])), reverse=True):
        legs = Process("21 21 -> " + " ".join(map(str, outgoing)))
        yield legs
        yield (
            legs.with_constants(process.constants)
            if process.constants
            else Process(f"{legs} [top]")
        )


def spot_check(process: Process, momenta: Floats, value: Floats, factor: float) -> None:
    """`value` is at the default couplings, and `factor` is the one that it already includes."""
    # The hardest points are among them, since a top loop shows only there.
    order = np.argsort(momenta[:, 0, 0] * momenta[:, 1, 0])
    rows = order[np.unique(((len(order) - 1) * np.linspace(0.01, 1, _POINTS) ** 0.2).astype(int))]

    def compare(candidate: Process) -> _core.Comparison:
        ratios = value[rows] / exact(str(candidate))(momenta[rows]).value
        return _core.Comparison(candidate, np.nan_to_num(ratios).tolist())

    comparison = compare(process)
    if comparison.agrees:
        return
    if comparison.factor is not None:
        advice = f"correct them with --factor {factor * comparison.factor:.10g}"
    elif comparison.is_constant:
        advice = "state their couplings with --alpha-s and --alpha, or correct them with --factor"
    else:
        advice = "check the order of the legs, that alpha_s is fixed, and the loop content"
        if fitting := next((p for p in _look_alikes(process) if compare(p).is_constant), None):
            advice += f': they fit --process "{fitting}"'
    raise AmpnnError(f"the values are {comparison.text}; {advice}")
