"""The built-in amplitude, against MadLoop if MadGraph is installed; then labelling with it."""

import shutil
from functools import partial

import numpy as np

import ampnn
from benchmarks.measure import ROOT, Bench, best_seconds, cores, fresh_points

_POINTS = (1000, 300, 100)  # for 0, 1 and 2 jets
_MADLOOP_POINTS = (100, 30, 5)
_LABELLED_POINTS = 20_000


def _time_amplitude(bench: Bench, jets: int) -> None:
    model = ampnn.load(f"diphoton-{jets}j")
    own, momenta = ampnn.exact(model.process), fresh_points(model, _POINTS[jets])
    title, few = f"{4 + jets} legs", momenta[: _MADLOOP_POINTS[jets]]
    try:
        madloop = ampnn.exact(model.process, "madloop")
    except ampnn.AmpnnError as error:
        print(f"No baseline: {error}")
        bench.row(title, 1e3 * best_seconds(partial(own, momenta))[0] / len(momenta), "ms")
        return
    difference = np.abs(own(few).value / madloop(few).value - 1).max()
    ours, theirs = best_seconds(partial(own, momenta), partial(madloop, few), rounds=2)
    title += f", differing by {difference:.0e} at most"
    bench.row(title, 1e3 * ours / len(momenta), "ms", 1e3 * theirs / len(few))


def _label_seconds(bench: Bench, jobs: int) -> float:
    copy = shutil.copytree(bench.folder / "unlabelled", bench.folder / f"labelled-by-{jobs}")
    with cores(jobs):
        return bench.ampnn("label", copy).seconds


def run(bench: Bench) -> None:
    for jets in range(len(_POINTS)):
        _time_amplitude(bench, jets)
    card = ROOT / "examples/diphoton-jet.yaml"
    bench.ampnn("sample", card, "--points", _LABELLED_POINTS, "-o", "unlabelled")
    one, two = (_label_seconds(bench, jobs) for jobs in (1, 2))
    bench.row(f"Labelling {_LABELLED_POINTS:,} five-leg points", one, "s")
    bench.row("  on two cores against one", two, "s", one)
