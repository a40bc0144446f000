"""The report of a study of e+ e- -> partons."""

from collections import Counter
from pathlib import Path

from ampnn.card import LeptonCard
from ampnn.histograms import YodaFile
from ampnn.modelling import Trained
from ampnn.providers import load
from ampnn.report.page import write_page
from ampnn.report.study import card_text, rivet_plots, total_path
from ampnn.report.validation import Validation
from ampnn.simulation.generation import Simulation, Summary, read_results


def _prediction(card: LeptonCard, summary: Summary, histograms: YodaFile) -> dict[str, object]:
    total = histograms.histogram(total_path(card, histograms))
    cross_sections = {
        "Sherpa's integration": summary.integration,
        "Sherpa's events": summary.events,
        "Rivet, inside the cut": (total.values[0], total.errors[0]),
    }
    plots = rivet_plots(card, histograms, "NLO")
    return {"summary": summary, "cross_sections": cross_sections, "plots": list(plots.values())}


def write_lepton_report(
    page: Path, card: LeptonCard, trained: list[Trained], simulation: Simulation | None
) -> None:
    seconds: Counter[str] = Counter()
    for each in trained:
        seconds.update(each.seconds)
    prediction = None
    if simulation is not None:
        summary = read_results(simulation.events)[0]
        seconds.update(summary.seconds)
        prediction = _prediction(card, summary, YodaFile(simulation.histograms))
    write_page(
        page,
        "lepton_study.html",
        card=card,
        card_text=card_text(card),
        providers=simulation.providers if simulation else [load(each.path) for each in trained],
        prediction=prediction,
        validations=[(Validation.of_test_points(each, card.seed), each.target) for each in trained],
        seconds=seconds,
    )
