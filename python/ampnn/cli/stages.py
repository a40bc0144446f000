"""The commands for a study and for each of its stages."""

from pathlib import Path
from typing import Annotated

import typer

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.cli.options import (
    CardPath,
    DatasetPath,
    ExactChoice,
    Jobs,
    NewFolder,
    Scheduler,
    Seed,
    card_for,
    exact_settings,
    given,
    workers,
)


def run(
    card: CardPath,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The study's folder; runs/CARD by default."),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Do a whole study: sample, label, train, generate, analyse and report."""
    from ampnn.card import read_card

    settings = read_card(card)
    from ampnn.study import run_study

    print(
        run_study(settings, output or Path("runs", card.stem), workers(jobs, scheduler, settings))
    )


def sample(
    output: NewFolder,
    card: Annotated[Path | None, typer.Argument(help="A YAML study card.")] = None,
    sherpa_card: Annotated[
        Path | None, typer.Option(help="Record the points of this Sherpa run card instead.")
    ] = None,
    process: Annotated[
        str | None, typer.Option(help="Which of the card's processes, if it has several.")
    ] = None,
    points: Annotated[str | None, typer.Option(help="In place of the card's number.")] = None,
    seed: Seed = None,
) -> None:
    """Draw phase-space points into a dataset."""
    from ampnn.card import read_card
    from ampnn.card.protons import Sampling
    from ampnn.settings import validated

    if card is not None and sherpa_card is None:
        from ampnn import sampling

        study = read_card(card)
        if process is not None:
            own = study.subprocesses[0]
            if "[" not in process:
                process = str(_core.Process(process).with_constants(_core.Process(own).constants))
            study = card_for(card, process)
        stated = study.sampling.model_dump() | given(points=points)
        settings = validated(type(study.sampling), stated, "")
        sampling.sample(study.model_copy(update=given(sampling=settings, seed=seed)), output)
    elif card is None and sherpa_card is not None:
        from ampnn.simulation.recording import record

        settings = validated(Sampling, given(points=points), "")
        record(sherpa_card, settings.points, process, 1 if seed is None else seed, output)
    else:
        raise AmpnnError("give either a study card or --sherpa-card, and perhaps --process")


def label(
    dataset: DatasetPath, exact: ExactChoice = None, jobs: Jobs = None, scheduler: Scheduler = None
) -> None:
    """Add exact values to a dataset. An interrupted run carries on where it stopped."""
    from ampnn import labelling
    from ampnn.dataset import Dataset

    labelling.label(Dataset(dataset), workers(jobs, scheduler), exact_settings(exact))


def train(
    dataset: DatasetPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    card: Annotated[
        Path | None, typer.Option(help="A study card, for its seed, scheduler and `training`.")
    ] = None,
    method: Annotated[str | None, typer.Option(help="precise, fks, antenna or naive.")] = None,
    steps: Annotated[str | None, typer.Option(help="For precise.")] = None,
    epochs: Annotated[str | None, typer.Option(help="For the papers' methods: at most.")] = None,
    y_p: Annotated[float | None, typer.Option(help="For fks; chosen by default.")] = None,
    replicas: int | None = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train an ensemble on a labelled dataset."""
    from ampnn.dataset import Dataset
    from ampnn.settings import validated
    from ampnn.train import training
    from ampnn.train.settings import training_type
    from ampnn.validation import describe_accuracy

    points = Dataset(dataset)
    options = given(method=method, steps=steps, epochs=epochs, y_p=y_p, replicas=replicas)
    study = None if card is None else card_for(card, points.process)
    if study is not None:
        options = study.training.model_dump(exclude_unset=True) | options
        seed = study.seed if seed is None else seed
    settings = validated(training_type(points.process), options, "")
    seed = 1 if seed is None else seed
    accuracy = training.train(points, output, settings, seed, (), workers(jobs, scheduler, study))
    print(f"{output}: {describe_accuracy(accuracy)}")


def validate(
    models: Annotated[list[str], typer.Argument(help="Shipped models' names, or model files.")],
    dataset: DatasetPath,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An HTML report to write.")
    ] = None,
) -> None:
    """Measure models side by side, on a labelled dataset that they were not trained on."""
    from ampnn import validation
    from ampnn.dataset import Dataset

    points = Dataset(dataset)
    assessments = validation.validate(models, points)
    for name, assessment in assessments.items():
        label = f"{name}: " if len(assessments) > 1 else ""
        print(label + validation.describe_accuracy(assessment.accuracy()))
    if output is not None:
        from ampnn.report.validation import write_validation

        write_validation(output, assessments, points)
        print(output)


def generate(
    card: CardPath,
    output: NewFolder,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="A name or path for each subprocess, or `exact`; else the card's, or shipped."
        ),
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Generate events with Sherpa and analyse them with Rivet."""
    from ampnn.card import LeptonCard, read_card
    from ampnn.simulation import analysis, generation
    from ampnn.simulation.sources import Sources

    study = read_card(card).model_copy(update=given(seed=seed))
    if isinstance(study, LeptonCard):
        models = model or [*study.model] or ["shipped"]
        study = study.model_copy(update={"model": tuple(models)})
    else:
        models = model or [study.model or "shipped"]
        study = study.model_copy(update={"model": models[0]})
    sources = Sources.of(models, study)
    summary = generation.generate(study, sources, output, workers(jobs, scheduler, study))
    (value, error), content = summary.integration, sources.providers[0].loop_content
    print(f"{output / analysis.HISTOGRAMS}: {value:.4e} +- {error:.1e} pb, with {content}")


def reweight(
    events: Annotated[Path, typer.Argument(help="A HepMC2, HepMC3 or LHE file, gzipped or not.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to create; gzipped if it ends in .gz.")
    ],
    policy: Annotated[
        str, typer.Option(help="As for NN_REWEIGHT: sampled, all, random:0.1 and so on.")
    ] = "sampled",
    model: Annotated[
        list[str] | None, typer.Option(help="Each model of the events that is not a shipped one.")
    ] = None,
    exact: ExactChoice = None,
    audit: Annotated[bool, typer.Option(help="Stop if the model understates its errors.")] = True,
    report: Annotated[
        Path | None, typer.Option(help="The HTML report; by default the output's name + .html.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Correct the events of a run with NN_REWEIGHT off, by the exact amplitude."""
    from ampnn.reweighting.offline import Settings, reweight_file

    page = report or Path(f"{output}.html")
    if page.resolve() in (events.resolve(), output.resolve()):
        raise AmpnnError(f"the report would replace the event file '{page}'")
    settings = Settings(policy, tuple(model or ()), exact_settings(exact), audit)
    tally = reweight_file(events, output, settings, workers(jobs, scheduler))
    print(tally.summary())
    from ampnn.report.reweighting import write_reweighting

    write_reweighting(page, events, output, tally)
    print(page)


def compare(
    files: Annotated[list[Path], typer.Argument(help="YODA files; the first is the reference.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("comparison.html"),
    correlated: Annotated[
        bool, typer.Option("--correlated", help="The samples share events: give no chi-squared.")
    ] = False,
) -> None:
    """Set YODA files side by side, with ratios and a chi-squared for each histogram."""
    from ampnn.report import comparison

    for verdict in comparison.compare(files, output, correlated):
        print(f"{verdict.histogram}  {verdict.file}: {verdict.result}")
    print(output)
