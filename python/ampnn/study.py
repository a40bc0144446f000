"""A whole study from one card."""

from pathlib import Path

from ampnn import _core
from ampnn.card import AnyCard, Card, LeptonCard
from ampnn.modelling import Modelling, Timings, Trained, is_new, publish, stage_key
from ampnn.providers import Provider, exact
from ampnn.report.lepton_study import write_lepton_report
from ampnn.report.study import write_report
from ampnn.simulation.generation import HISTOGRAMS, check_requirements, generate, open_providers


def _train(card: AnyCard, folder: Path, name: str, jobs: int | None, labeller: str = "") -> Trained:
    labeller = labeller or exact(card.process, card.exact).description.identity
    trained = Modelling(card, folder, jobs, Timings(folder / "timings.json"), labeller).run()
    publish(trained.path, folder / f"{name}.ampnn")
    return trained


def _simulate(
    card: AnyCard, models: list[str], external: str, folder: Path, jobs: int | None
) -> tuple[list[Provider], Path]:
    providers = open_providers(models, card)
    identities = (provider.description.identity for provider in providers)
    key = stage_key(card, {"collider", "cuts", "generation"}, *identities, external)
    events = folder / f"events-{key}"
    if is_new(events):
        generate(card, models, events, jobs)
    publish(events / HISTOGRAMS, folder / HISTOGRAMS)
    return providers, events


def _study_protons(card: Card, folder: Path, report: Path, jobs: int | None) -> None:
    external = check_requirements(card)
    trained = None if card.model else _train(card, folder, "model", jobs, external)
    model = str(card.model if trained is None else trained.path)
    (provider,), events = _simulate(card, [model], external, folder, jobs)
    write_report(report, card, provider, trained, events)


def _study_leptons(card: LeptonCard, folder: Path, report: Path, jobs: int | None) -> None:
    if not card.is_inclusive:
        write_lepton_report(report, card, [_train(card, folder, "model", jobs)], [], None)
        return
    external = check_requirements(card)
    trained = []
    for part in [] if card.model else card.parts():
        partons = _core.Process(part.process).names_str.partition("-> ")[2]
        trained.append(_train(part, folder, "model-" + partons.replace(" ", ""), jobs))
    models = [*card.model, *(str(each.path) for each in trained)]
    write_lepton_report(report, card, trained, *_simulate(card, models, external, folder, jobs))


def run_study(card: AnyCard, folder: Path, jobs: int | None = None) -> Path:
    """Returns the report. Copies of the latest models and histograms lie beside it."""
    report = folder / "report.html"
    if isinstance(card, LeptonCard):
        _study_leptons(card, folder, report, jobs)
    else:
        _study_protons(card, folder, report, jobs)
    return report
