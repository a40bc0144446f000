"""A whole study from one card."""

from dataclasses import dataclass
from pathlib import Path

from ampnn import _core
from ampnn.card import AnyCard, Card
from ampnn.files import claimed, key_of, put_in_place, resumable
from ampnn.modelling import Modelling, Trained
from ampnn.providers import exact
from ampnn.report.lepton_study import write_lepton_report
from ampnn.report.study import write_report
from ampnn.simulation.analysis import HISTOGRAMS, analyse_events
from ampnn.simulation.generation import Simulation, events_key, generate, read_results
from ampnn.simulation.integration import integrate, integration_key
from ampnn.simulation.sources import Sources, check_requirements, open_providers
from ampnn.stages import Timings, is_new, publish
from ampnn.train.samples import MIN_POINTS
from ampnn.workers import LOCAL, Workers


def _given_models(card: AnyCard) -> list[str]:
    return [card.model] if isinstance(card.model, str) else list(card.model or ())


@dataclass(frozen=True)
class _Study:
    card: AnyCard
    folder: Path
    workers: Workers
    external: str
    """The identity of the external provider, if the generation needs one."""

    def train(self, part: AnyCard) -> Trained:
        name, labeller = "model", self.external
        if len(self.card.subprocesses) > 1:
            partons = _core.Process(part.process).names_str.partition("-> ")[2]
            name, labeller = "model-" + partons.replace(" ", ""), ""
        labeller = labeller or exact(part.process, part.exact).description.identity
        timings = Timings(self.folder / "timings.json")
        trained = Modelling(part, self.folder, self.workers, timings, labeller).run()
        publish(trained.path, self.folder / f"{name}.ampnn")
        return trained

    def simulate(self, models: list[str]) -> Simulation:
        card, workers = self.card, self.workers
        sources = Sources(models, open_providers(models, card), self.external)
        events = self.folder / f"events-{events_key(card, sources)}"
        if is_new(events):
            integration = self.folder / f"integration-{integration_key(card, sources)}"
            if is_new(integration):
                integrate(card, sources, integration, workers)
            generate(card, sources, events, workers, integration)
        histograms = self._analyse(events) / HISTOGRAMS
        publish(histograms, self.folder / HISTOGRAMS)
        return Simulation(sources.providers, events, histograms)

    def _analyse(self, events: Path) -> Path:
        """Events come with the histograms of the card that first asked for them."""
        summary, analyses = read_results(events)[0], list(self.card.generation.analyses)
        if summary.analyses == analyses:
            return events
        key = key_of(events.name, analyses)
        folder = self.folder / f"analysis-{key}"
        if is_new(folder):
            with resumable(folder, key) as shards:
                analyse_events(self.card, events, summary.hadronic, shards, self.workers)
                put_in_place(shards, folder)
        return folder


def run_study(card: AnyCard, folder: Path, workers: Workers = LOCAL) -> Path:
    """Returns the report. Copies of the latest models and histograms lie beside it."""
    models = _given_models(card)
    simulates = isinstance(card, Card) or card.is_inclusive
    study = _Study(card, folder, workers, check_requirements(card) if simulates else "")
    if models:
        open_providers(models, card)
    elif card.sampling.points < MIN_POINTS:
        raise _core.AmpnnError(f"sampling.points: training needs at least {MIN_POINTS}")
    report = folder / "report.html"
    with claimed(folder / "study"):
        trained = [] if models else [study.train(part) for part in card.parts()]
        models += [str(each.path) for each in trained]
        if isinstance(card, Card):
            write_report(report, card, trained[0] if trained else None, study.simulate(models))
        else:
            write_lepton_report(
                report, card, trained, study.simulate(models) if simulates else None
            )
    return report
