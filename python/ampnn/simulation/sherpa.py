"""Sherpa's run card for a study, and its integration and event runs."""

import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.card import PHOTON, Card
from ampnn.progress import progress_bar
from ampnn.simulation.programs import run_program

type CrossSection = tuple[float, float]
"""In pb, with its Monte Carlo error."""

_CROSS_SECTION = re.compile(r"(\S+) pb \+- \( (\S+) pb")
_EVENT = re.compile(r"\s*Event (\d+) \(")
# Sherpa takes at least this many steps: its defaults of PSI_NOPT and PSI_MAXOPT together.
_INTEGRATION_STEPS = 30

_PARTON_LEVEL = ["SHOWER_GENERATOR None", "FRAGMENTATION Off", "BEAM_REMNANTS 0"]
# Factors on the squared renormalisation and factorisation scales: the usual seven points.
_VARIATIONS = "SCALE_VARIATIONS 0.25,0.25 0.25,1. 1.,0.25 1.,4. 4.,1. 4.,4."


def _selectors(card: Card) -> list[str]:
    cuts, process = card.cuts, _core.Process(card.process)
    partons = sorted({process.codes[leg] for leg in process.partons[2:]})
    lines = []
    if card.photons > 0:
        ranges = [cuts.leading_photon_pt, *[cuts.photon_pt] * (card.photons - 1)]
        lines += [
            f'"PT" 22 {":".join(f"{least},E_CMS" for least in ranges)} [PT_UP]',
            f"PT 22 {cuts.photon_pt} E_CMS",
            f"PseudoRapidity 22 {-cuts.photon_eta} {cuts.photon_eta}",
            f"Mass 22 22 {cuts.diphoton_mass} E_CMS",
        ]
    if partons:
        # The jet finder implies the first cuts, but does not tell the integrator.
        lines += [f"PT {code} {cuts.jet_pt} E_CMS" for code in partons]
        lines.append(f"NJetFinder {card.jets} {cuts.jet_pt} 0 {cuts.jet_radius} -1 {cuts.jet_eta}")
    if partons and card.photons > 0:
        lines.append(f"IsolationCut 22 {cuts.isolation_radius} 1 {cuts.isolation_epsilon}")
    separated = [PHOTON] * (card.photons > 0) + partons
    pairs = itertools.combinations_with_replacement(separated, 2)
    return lines + [f"DeltaR {a} {b} {cuts.separation} 1000" for a, b in pairs]


def _physics(card: Card) -> list[str]:
    """The couplings, masses and loop content. Bosons stay undecayed."""
    constants = _core.Process(card.process).blha_constants
    lines = ["ALPHAQED_DEFAULT_SCALE 0.0", f"NN_TOP_LOOP {int('mass(6)' in constants)}"]
    if card.alpha != _core.DEFAULT_ALPHA:
        lines.append(f"1/ALPHAQED(0) {1 / card.alpha:.12g}")
    for key, mass in constants.items():
        code = key.removeprefix("mass(").removesuffix(")")
        lines.append(f"MASS[{code}] {mass}")
    return lines + [
        f"STABLE[{code}] 1; WIDTH[{code}] 0" for code in sorted(set(map(abs, card.bosons)))
    ]


def run_card(card: Card, model: str, exact: str | None = None) -> str:
    """Every word in it is a number, a checked name, or one that the caller chooses."""
    collider, generation = card.collider, card.generation
    # Sherpa sorts the legs: heavy bosons, then photons, then partons.
    first = 2 + len(card.bosons)
    squared_scales: dict[object, str] = {"m_aa": f"Abs2(p[{first}]+p[{first + 1}])", "ht": "H_T2"}
    squared_scale = squared_scales.get(collider.scale, f"sqr({collider.scale})")
    run = [
        f"NN_MODEL {model}",
        *([f"NN_EXACT {exact}"] if exact else []),
        *([f"NN_REWEIGHT {generation.reweight}"] if generation.reweight else []),
        f"NN_AUDIT {int(generation.audit)}",
        f"NN_EXACT_WEIGHT {int(generation.exact_weights)}",
        f"EVENTS {generation.events}",
        # Strict unweighting repeats an overweight event, and so understates a histogram's errors.
        f"EVENT_GENERATION_MODE {'Weighted' if generation.weighted else 'PartiallyUnweighted'}",
        # After a shower, Rivet needs the full record to tell prompt photons from decay photons.
        f"EVENT_OUTPUT HepMC_{'GenEvent' if generation.shower else 'Short'}[events]",
        "HEPMC_USE_NAMED_WEIGHTS 1",
        "BATCH_MODE 7",
        f"INTEGRATION_ERROR {generation.integration_error}",
        *(f"BEAM_{i} 2212; BEAM_ENERGY_{i} {collider.energy / 2}" for i in (1, 2)),
        "PDF_LIBRARY LHAPDFSherpa",
        f"PDF_SET {collider.pdf}",
        # Sherpa's own running would switch to six flavours above the top mass.
        "USE_PDF_ALPHAS 1",
        f"SCALES VAR{{{squared_scale}}}",
        *_physics(card),
        "MI_HANDLER None",
        "ME_QED Off",
        *([] if generation.shower else _PARTON_LEVEL),
        *([_VARIATIONS] if generation.scale_variations else []),
    ]
    sections = {
        "run": run,
        "processes": [
            f"Process {_core.Process(card.process).legs_str}",
            "Loop_Generator NNProvider",
            "End process",
        ],
        "selector": _selectors(card),
    }
    return "\n".join(
        f"({name}){{\n" + "".join(f"  {line}\n" for line in lines) + f"}}({name})\n"
        for name, lines in sections.items()
    )


def _last_cross_section(log: Path) -> CrossSection:
    found = _CROSS_SECTION.findall(log.read_text("utf-8"))
    if not found:
        raise AmpnnError("Sherpa printed no cross section")
    return float(found[-1][0]), float(found[-1][1])


def integrate(
    folder: Path, log: Path, seed: int, target: float, arguments: Sequence[str] = ()
) -> CrossSection:
    """Run Sherpa in `folder` until its integration reaches a relative error."""
    steps = 0
    with progress_bar("integrate", 100, "%") as bar:

        def advance(line: str) -> None:
            nonlocal steps
            if (step := _CROSS_SECTION.match(line)) and float(step[2]) > 0:
                steps += 1
                converged = (target * float(step[1]) / float(step[2])) ** 2
                bar.update(max(0, int(100 * min(converged, steps / _INTEGRATION_STEPS, 1)) - bar.n))

        settings = [f"RANDOM_SEED={seed}", f"INTEGRATION_ERROR={target}"]
        command = ["Sherpa", "EVENTS=0", "EVENT_OUTPUT=None", *settings, *arguments]
        run_program(command, folder, log, advance)
    return _last_cross_section(log)


def generate_events(
    folder: Path, seed: int, events: int, log: Path, on_events: Callable[[int], object]
) -> tuple[Path, CrossSection]:
    """Run the integrated card in `folder`. Returns the event file and the events' cross section."""
    done = 0

    def advance(line: str) -> None:
        nonlocal done
        if event := _EVENT.match(line):
            on_events(int(event[1]) - done)
            done = int(event[1])

    run_program(["Sherpa", f"EVENTS={events}", f"RANDOM_SEED={seed}"], folder, log, advance)
    return next(folder.glob("events.hepmc*")), _last_cross_section(log)
