"""The report of a study of a loop-induced process."""

import time
from pathlib import Path

import numpy as np
import yaml

from ampnn import _core
from ampnn.card import AnyCard, Card
from ampnn.histograms import EXACT_WEIGHT, YodaFile
from ampnn.modelling import Trained
from ampnn.progress import progress_bar
from ampnn.providers import Model
from ampnn.report.accuracy_plots import core_plot, distribution_plot
from ampnn.report.figures import Plot
from ampnn.report.histogram_plots import Curve, histogram_plot
from ampnn.report.page import write_page
from ampnn.report.validation import Validation
from ampnn.simulation.generation import Simulation, read_results
from ampnn.simulation.rivet import has_cuts_of


def _histogram_plot(histograms: YodaFile, path: str, label: str, note: str) -> Plot:
    weights = histograms.weights(path)
    nominal = histograms.histogram(path)
    scales = [histograms.histogram(path, name).values for name in weights if "MUR" in name]
    varied = np.array([nominal.values, *scales])
    band = (varied.min(axis=0), varied.max(axis=0)) if scales else None
    replica_band = histograms.replica_band(path)
    if EXACT_WEIGHT not in weights:
        relative = nominal.errors / np.where(nominal.values == 0, np.nan, np.abs(nominal.values))
        curve = Curve(label, nominal, (0 * relative, relative), band, replica_band)
        return histogram_plot(path, [curve], "relative error", 0, note)
    ratio, error = histograms.paired_ratio(path)
    surrogate = histograms.histogram(path, histograms.surrogate_weight(path))
    curves = [
        Curve("exact", histograms.histogram(path, EXACT_WEIGHT)),
        Curve("surrogate", surrogate, (ratio - 1, error), band, replica_band),
    ]
    return histogram_plot(path, curves, "ratio - 1", 0, note)


def total_path(card: AnyCard, histograms: YodaFile) -> str:
    return next(p for p in histograms.paths if p.endswith("/xs") and has_cuts_of(card, p))


def rivet_plots(card: AnyCard, histograms: YodaFile, label: str) -> dict[str, Plot]:
    """Of each filled histogram, by its path."""
    total = total_path(card, histograms)
    filled = [p for p in histograms.paths if p != total and histograms.histogram(p).values.any()]
    plots = {}
    with progress_bar("report", len(filled), "plots") as bar:
        for path in filled:
            options = "" if has_cuts_of(card, path) else path.split("/")[1].partition(":")[2]
            plots[path] = _histogram_plot(histograms, path, label, options)
            bar.update()
    return plots


def card_text(card: AnyCard) -> str:
    return yaml.safe_dump(card.model_dump(mode="json", exclude_none=True), sort_keys=False)


def write_report(page: Path, card: Card, trained: Trained | None, simulation: Simulation) -> None:
    start = time.perf_counter()
    (provider,) = simulation.providers
    summary, ratios = read_results(simulation.events)
    histograms = YodaFile(simulation.histograms)
    total = total_path(card, histograms)
    fiducial = histograms.histogram(total)
    cross_sections = {
        "Sherpa's integration": summary.integration,
        "Sherpa's events": summary.events,
        "Rivet, inside the cuts": (fiducial.values[0], fiducial.errors[0]),
    }
    band = histograms.replica_band(total)
    paired = None
    if len(ratios):
        exact = histograms.histogram(total, EXACT_WEIGHT)
        cross_sections["Rivet, with exact weights"] = (exact.values[0], exact.errors[0])
        ratio, error = histograms.paired_ratio(total)
        paired = {
            "shift": ratio[0] - 1,
            "error": error[0],
            "quantiles": np.quantile(np.abs(ratios - 1), [0.5, 0.99, 1]),
            "plots": [
                core_plot("Sherpa's events", ratios - 1, "events"),
                distribution_plot({"surrogate": ratios - 1}, "events"),
            ],
        }
    if trained is not None and (independent := trained.dataset.cross_section()) is not None:
        cross_sections["The labelled points: exact, and independent of Sherpa"] = independent

    label = "surrogate" if isinstance(provider, Model) else "exact amplitude"
    plots = rivet_plots(card, histograms, label if summary.audit is None else "reweighted")
    seconds = {} if trained is None else trained.seconds
    write_page(
        page,
        "study.html",
        card=card,
        card_text=card_text(card),
        process=_core.Process(card.process),
        provider=provider.description,
        loop_content=provider.loop_content,
        accuracy=provider.metadata.get("accuracy") if isinstance(provider, Model) else None,
        summary=summary,
        cross_sections=cross_sections,
        paired=paired,
        validation=trained and Validation.of_test_points(trained, card.seed),
        target=trained and trained.target,
        band=None if band is None else band[0],
        band_pulls=np.abs(np.concatenate([np.empty(0), *map(histograms.band_pulls, plots)])),
        plots=list(plots.values()),
        seconds=seconds | summary.seconds | {"report": time.perf_counter() - start},
    )
