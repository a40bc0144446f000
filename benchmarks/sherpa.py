"""Unweighted events from Sherpa, against the same card with INTEGRATOR Rambo."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ampnn.card import Card
from ampnn.simulation.cards import run_card
from benchmarks.measure import Bench, Usage, run_command

type Sherpa = Callable[..., Usage]

_SECONDS = 4  # of each timed run, at least
_NO_FILE = ("EVENT_OUTPUT=None", "HEPMC_USE_NAMED_WEIGHTS=0")
_OVERWEIGHT_EVENTS = 200_000
# Rambo needs hours to reach the default at 13.6 TeV.
_INTEGRATION_ERRORS = {1000: 0.005, 13600: 0.02}


def _seconds_per_event(sherpa: Sherpa, *settings: str) -> float:
    """Start-up does not count. Partial unweighting repeats no event."""
    start_up, events = sherpa("EVENTS=1", *settings).seconds, 30
    while (seconds := sherpa(f"EVENTS={events}", *settings).seconds - start_up) < _SECONDS:
        events = int(events * min(1.3 * _SECONDS / max(seconds, 1e-3), 30))
    return seconds / (events - 1)


def _overweight_share(sherpa: Sherpa, folder: Path) -> float:
    """Of the cross section, with those events' whole weights."""
    sherpa(f"EVENTS={_OVERWEIGHT_EVENTS}", "NN_REWEIGHT=off", "HEPMC_USE_NAMED_WEIGHTS=0")
    with (folder / "events.hepmc").open() as lines:
        weights = np.abs([float(line.split()[13]) for line in lines if line.startswith("E ")])
    return weights[weights > 1.0001 * np.median(weights)].sum() / weights.sum()


def _integrate(card: Card, folder: Path, *settings: str) -> tuple[Sherpa, float, str]:
    folder.mkdir()
    (folder / "Run.dat").write_text(run_card(card, f"diphoton-{card.jets}j"))
    sherpa = partial(run_command, "Sherpa", "PRETTY_PRINT=Off", *settings, folder=folder)
    usage = sherpa("EVENTS=0")
    value, error = re.search(r"__NN\w+ : (\S+) pb \+- \( (\S+) pb", usage.output).groups()
    return sherpa, usage.seconds, f"{float(value):.4g} +- {float(error):.1g}"


def _compare(bench: Bench, jets: int, energy: int) -> None:
    card = Card(
        process="g g -> a a" + " g" * jets,
        collider={"energy": energy},
        generation={"exact_weights": False, "integration_error": _INTEGRATION_ERRORS[energy]},
    )
    folder, title = bench.folder / f"sherpa-{jets}-{energy}", f"{4 + jets} legs, {energy} GeV"
    ours, seconds, result = _integrate(card, folder)
    rambo, baseline, reference = _integrate(card, folder / "rambo", "INTEGRATOR=Rambo")
    bench.row(f"{title}: {result} pb, against {reference}", seconds, "s", baseline)
    for name, settings in [
        ("reweighting off, no file", ("NN_REWEIGHT=off", *_NO_FILE)),
        ("reweighting off, HepMC", ("NN_REWEIGHT=off",)),
        ("default reweighting, no file", _NO_FILE),
        ("default reweighting, HepMC", ()),
    ]:
        own, theirs = (1e6 * _seconds_per_event(run, *settings) for run in (ours, rambo))
        bench.row(f"  an event, {name}", own, "us", theirs)
    point = _seconds_per_event(ours, "NN_REWEIGHT=off", *_NO_FILE, "EVENT_GENERATION_MODE=Weighted")
    bench.row("  a weighted event, which is one point, no file", 1e6 * point, "us")
    bench.row("  overweight events", 100 * _overweight_share(ours, folder), "%")


def run(bench: Bench) -> None:
    for energy in _INTEGRATION_ERRORS:
        for jets in (1, 2):
            _compare(bench, jets, energy)
