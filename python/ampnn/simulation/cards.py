"""Sherpa's run card for a study.

Every word in it is a number, a checked name, or one that the caller chooses.
"""

import itertools

from ampnn import _core
from ampnn.card import AnyCard, Card, LeptonCard
from ampnn.card.protons import PHOTON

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


def _constants(process: str) -> list[str]:
    """Sherpa spells them as BLHA does, but for the case and the brackets."""
    constants = _core.Process(process).blha_constants
    brackets = str.maketrans("()", "[]")
    return [f"{key.upper().translate(brackets)} {value}" for key, value in constants.items()]


def _alpha(card: AnyCard) -> list[str]:
    stated = [] if card.alpha == _core.DEFAULT_ALPHA else [f"1/ALPHAQED(0) {1 / card.alpha:.12g}"]
    return ["ALPHAQED_DEFAULT_SCALE 0.0", *stated]


def _physics(card: Card) -> list[str]:
    """The couplings, masses and loop content. Bosons stay undecayed."""
    return [
        *_alpha(card),
        f"NN_TOP_LOOP {int('mt' in _core.Process(card.process).constants)}",
        *_constants(card.process),
        *(f"STABLE[{code}] 1; WIDTH[{code}] 0" for code in sorted(set(map(abs, card.bosons)))),
    ]


def _generation(card: AnyCard, models: str, exact: str | None) -> list[str]:
    generation = card.generation
    return [
        f"NN_MODEL {models}",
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
        "MI_HANDLER None",
        "ME_QED Off",
        *([] if generation.shower else _PARTON_LEVEL),
    ]


def _text(**sections: list[str]) -> str:
    return "\n".join(
        f"({name}){{\n" + "".join(f"  {line}\n" for line in lines) + f"}}({name})\n"
        for name, lines in sections.items()
    )


def _proton_card(card: Card, generation: list[str]) -> str:
    collider = card.collider
    # Sherpa sorts the legs: heavy bosons, then photons, then partons.
    first = 2 + len(card.bosons)
    squared_scales: dict[object, str] = {"m_aa": f"Abs2(p[{first}]+p[{first + 1}])", "ht": "H_T2"}
    squared_scale = squared_scales.get(collider.scale, f"sqr({collider.scale})")
    run = [
        *generation,
        *(f"BEAM_{i} 2212; BEAM_ENERGY_{i} {collider.energy / 2}" for i in (1, 2)),
        "PDF_LIBRARY LHAPDFSherpa",
        f"PDF_SET {collider.pdf}",
        # Sherpa's own running would switch to six flavours above the top mass.
        "USE_PDF_ALPHAS 1",
        f"SCALES VAR{{{squared_scale}}}",
        *_physics(card),
        *([_VARIATIONS] if card.generation.scale_variations else []),
    ]
    legs = _core.Process(card.process).legs_str
    processes = [f"Process {legs}", "Loop_Generator NNProvider", "End process"]
    return _text(run=run, processes=processes, selector=_selectors(card))


def _lepton_collider(card: LeptonCard) -> list[str]:
    collider = card.collider
    codes = _core.Process(card.subprocesses[0]).codes
    return [
        *(f"BEAM_{i} {codes[i - 1]}; BEAM_ENERGY_{i} {collider.energy / 2}" for i in (1, 2)),
        # The beams do not radiate. Sherpa can vary the scale only if alpha_s is a PDF set's.
        "PDF_LIBRARY_1 None; PDF_LIBRARY_2 None; PDF_LIBRARY LHAPDFSherpa; PDF_SET None",
        f"USE_PDF_ALPHAS 5; ALPHAS_PDF_SET {collider.pdf}",
        f"SCALES VAR{{sqr({card.scale})}}",
        "ME_SIGNAL_GENERATOR Comix",
        *_alpha(card),
        *_constants(card.subprocesses[0]),
        "WIDTH_SCHEME Fixed",
    ]


def _jet_process(card: LeptonCard, jets: int, *lines: str) -> list[str]:
    first, second = _core.Process(card.subprocesses[0]).codes[:2]
    return [f"Process {first} {second} ->{' 93' * jets}", "Order (*,2)", *lines, "End process"]


def _lepton_card(card: LeptonCard, generation: list[str]) -> str:
    variations = ["SCALE_VARIATIONS 0.25,1. 4.,1."] if card.generation.scale_variations else []
    real_error = 10 * card.generation.integration_error  # of a part that is about a tenth
    nlo = "NLO_QCD_Mode Fixed_Order"
    return _text(
        # Weighted events need only a rough grid, and measure the cross section themselves.
        run=[*generation, *_lepton_collider(card), *variations, "PSI_NOPT 6; PSI_MAXOPT 1"],
        processes=[
            *_jet_process(card, card.jets, nlo, "NLO_QCD_Part BVI", "Loop_Generator NNProvider"),
            *_jet_process(
                card, card.jets, nlo, "NLO_QCD_Part RS", f"Integration_Error {real_error:g}"
            ),
        ],
        selector=[f"DurhamJets {card.jets} {card.cuts.jet_y}"],
    )


def quark_pair_card(card: LeptonCard) -> str:
    """For the Born cross section into hadrons."""
    return _text(run=[*_lepton_collider(card), *_PARTON_LEVEL], processes=_jet_process(card, 2))


def run_card(card: AnyCard, models: str, exact: str | None = None) -> str:
    """`models` and `exact` are the values of NN_MODEL and NN_EXACT."""
    generation = _generation(card, models, exact)
    if isinstance(card, LeptonCard):
        return _lepton_card(card, generation)
    return _proton_card(card, generation)
