"""The `ampnn` command. Each command imports what it needs, which keeps the others quick."""

import json
import math
import shlex
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ampnn import _core, installation
from ampnn._core import AmpnnError

if TYPE_CHECKING:
    from ampnn.card import AnyCard
    from ampnn.external.settings import Exact

app = typer.Typer(
    help="Neural surrogates for one-loop matrix elements.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

CardPath = Annotated[Path, typer.Argument(metavar="CARD", help="A YAML study card.")]
DatasetPath = Annotated[Path, typer.Argument(metavar="DATASET", help="A dataset's folder.")]
NewFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to create.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Cores to use; all by default.")
]
Seed = Annotated[int | None, typer.Option(min=0, max=10**9, help="In place of the card's.")]


ExactChoice = Annotated[
    str | None,
    typer.Option("--exact", help="The exact provider: KIND, KIND:PATH, or a card's file."),
]


def _exact_settings(choice: str | None) -> "Exact":
    from ampnn.external.settings import Exact, parse_choice

    return Exact() if choice is None else parse_choice(choice)


def _given(**options: object) -> dict[str, object]:
    return {key: value for key, value in options.items() if value is not None}


def _card_for(path: Path, process: str) -> "AnyCard":
    """For that one process, with its legs in that order."""
    from ampnn.card import read_card

    card, legs = read_card(path), _core.Process(process)
    for part in card.parts():
        own = _core.Process(part.process)
        if _core.serves_legs(own, legs) and own.constants == legs.constants:
            return part.model_copy(update={"process": str(legs)})
    raise AmpnnError(f"the card is for {card.process}, not for {legs}")


@app.command()
def run(
    card: CardPath,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The study's folder; runs/CARD by default."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Do a whole study: sample, label, train, generate, analyse and report."""
    from ampnn.card import read_card

    settings = read_card(card)
    from ampnn.study import run_study

    print(run_study(settings, output or Path("runs", card.stem), jobs))


@app.command()
def sample(
    output: NewFolder,
    card: Annotated[Path | None, typer.Argument(help="A YAML study card.")] = None,
    sherpa_card: Annotated[
        Path | None, typer.Option(help="Record the points of this Sherpa run card instead.")
    ] = None,
    process: Annotated[
        str | None, typer.Option(help="Which of the card's processes, if it has several.")
    ] = None,
    points: Annotated[int | None, typer.Option(help="In place of the card's number.")] = None,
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
            study = _card_for(card, process)
        given = study.sampling.model_dump() | _given(points=points)
        settings = validated(type(study.sampling), given, "")
        sampling.sample(study.model_copy(update=_given(sampling=settings, seed=seed)), output)
    elif card is None and sherpa_card is not None:
        from ampnn.simulation.recording import record

        settings = validated(Sampling, _given(points=points), "")
        record(sherpa_card, settings.points, process, 1 if seed is None else seed, output)
    else:
        raise AmpnnError("give either a study card or --sherpa-card, and perhaps --process")


@app.command()
def label(dataset: DatasetPath, exact: ExactChoice = None, jobs: Jobs = None) -> None:
    """Add exact values to a dataset. An interrupted run carries on where it stopped."""
    from ampnn import labelling
    from ampnn.dataset import Dataset

    labelling.label(Dataset(dataset), jobs, _exact_settings(exact))


@app.command("import")
def import_(
    source: Annotated[
        Path,
        typer.Argument(help="An .npz or .npy file, a text table, or an n3jet model's folder."),
    ],
    process: Annotated[str, typer.Option(help='The legs in order, as in "21 21 -> 22 22 21".')],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The dataset or the model file to create.")
    ],
    alpha_s: Annotated[float, typer.Option(help="That of the values.")] = _core.DEFAULT_ALPHA_S,
    alpha: Annotated[float, typer.Option(help="That of the values.")] = _core.DEFAULT_ALPHA,
    factor: Annotated[
        float | None, typer.Option(help="Takes the values to ampnn's normalisation.")
    ] = None,
    flavours: Annotated[
        int, typer.Option(min=1, max=5, help="Massless quarks in the loop.")
    ] = _core.EXACT_LIGHT_FLAVOURS,
    values: Annotated[
        Path | None, typer.Option(help="A file with the values, if the source has only momenta.")
    ] = None,
    value_column: Annotated[
        str | None, typer.Option(help="A table's column of values: its name, or number from 1.")
    ] = None,
    mu: Annotated[float | None, typer.Option(help="The scale of k-factors, in GeV.")] = None,
    y_cut: Annotated[float | None, typer.Option(help="An n3jet model's y_p.")] = None,
    card: Annotated[
        Path | None,
        typer.Option(help="The collider and cuts of an n3jet model; by default the paper's."),
    ] = None,
) -> None:
    """Make a dataset from arrays or a table, or a model from an n3jet_diphoton ensemble."""
    numbers = {"alpha_s": alpha_s, "alpha": alpha, "the factor": factor, "--y-cut": y_cut, "mu": mu}
    for name, number in numbers.items():
        if number is not None and not 0 < number < math.inf:
            raise AmpnnError(f"{name} must be a positive number, not {number}")
    if source.is_dir():
        from ampnn.card import Card
        from ampnn.importing.n3jet import import_ensemble, paper_card
        from ampnn.validation import describe_accuracy

        if (values, value_column, mu) != (None, None, None):
            raise AmpnnError("--values, --value-column and --mu are not for an n3jet model")
        if flavours != _core.EXACT_LIGHT_FLAVOURS:
            raise AmpnnError("an n3jet model is taken to have five flavours in its loop")
        study = paper_card(process) if card is None else _card_for(card, process)
        if not isinstance(study, Card):
            raise AmpnnError("an n3jet model is of a loop-induced process")
        accuracy = import_ensemble(source, study, output, y_cut, alpha_s, alpha, factor)
        print(f"{output}: {describe_accuracy(accuracy)}")
    elif y_cut is None and card is None:
        from ampnn.importing.arrays import import_arrays

        import_arrays(
            source, process, output, alpha_s, alpha, factor, flavours, values, value_column, mu
        )
    else:
        raise AmpnnError(f"--y-cut and --card are for an n3jet model, but '{source}' is no folder")


@app.command()
def train(
    dataset: DatasetPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    card: Annotated[
        Path | None, typer.Option(help="A study card, for its seed and `training` section.")
    ] = None,
    method: Annotated[str | None, typer.Option(help="precise, fks, antenna or naive.")] = None,
    steps: Annotated[int | None, typer.Option(help="For precise.")] = None,
    epochs: Annotated[int | None, typer.Option(help="For the papers' methods: at most.")] = None,
    y_p: Annotated[float | None, typer.Option(help="For fks; chosen by default.")] = None,
    replicas: int | None = None,
    seed: Seed = None,
) -> None:
    """Train an ensemble on a labelled dataset."""
    from ampnn.dataset import Dataset
    from ampnn.settings import validated
    from ampnn.train import training
    from ampnn.train.settings import training_type
    from ampnn.validation import describe_accuracy

    points = Dataset(dataset)
    options = _given(method=method, steps=steps, epochs=epochs, y_p=y_p, replicas=replicas)
    if card is not None:
        study = _card_for(card, points.process)
        options = study.training.model_dump(exclude_unset=True) | options
        seed = study.seed if seed is None else seed
    settings = validated(training_type(points.process), options, "")
    accuracy = training.train(points, output, settings, 1 if seed is None else seed)
    print(f"{output}: {describe_accuracy(accuracy)}")


@app.command()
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


@app.command()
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
) -> None:
    """Generate events with Sherpa and analyse them with Rivet."""
    from ampnn.card import LeptonCard, read_card
    from ampnn.simulation import generation

    study = read_card(card).model_copy(update=_given(seed=seed))
    if isinstance(study, LeptonCard):
        models = model or [*study.model] or ["shipped"]
        study = study.model_copy(update={"model": tuple(models)})
    else:
        models = model or [study.model or "shipped"]
        study = study.model_copy(update={"model": models[0]})
    content = generation.open_providers(models, study)[0].loop_content
    generation.check_requirements(study)
    value, error = generation.generate(study, models, output, jobs).integration
    print(f"{output / generation.HISTOGRAMS}: {value:.4e} +- {error:.1e} pb, with {content}")


@app.command()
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
) -> None:
    """Correct the events of a run with NN_REWEIGHT off, by the exact amplitude."""
    from ampnn.reweighting.offline import Settings, reweight_file

    page = report or Path(f"{output}.html")
    if page.resolve() in (events.resolve(), output.resolve()):
        raise AmpnnError(f"the report would replace the event file '{page}'")
    settings = Settings(policy, tuple(model or ()), _exact_settings(exact), audit)
    tally = reweight_file(events, output, settings, jobs)
    print(tally.summary())
    from ampnn.report.reweighting import write_reweighting

    write_reweighting(page, events, output, tally)
    print(page)


@app.command()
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


@app.command()
def export(
    model: Annotated[str, typer.Argument(help="A shipped model's name, or a model file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.")],
) -> None:
    """Write a model's networks and metadata as an ONNX file."""
    from ampnn.files import new_file

    data = _core.export_onnx(model)
    if output.suffix.lower() == ".ampnn" or output.resolve() == Path(model).resolve():
        raise AmpnnError(f"'{output}' is the name of a model file; use one that ends in .onnx")
    with new_file(output) as partial:
        partial.write_bytes(data)
    print(output)


@app.command()
def info(
    name: Annotated[str, typer.Argument(help="A model's name or file, or a dataset.")],
) -> None:
    """Print what a model or a dataset records about itself, as JSON."""
    if Path(name).is_dir() and name not in _core.shipped_models():
        from ampnn.dataset import Dataset

        dataset = Dataset(Path(name))
        facts = dataset.metadata | {"labelled": dataset.is_labelled()}
        del facts["shard"]
        if facts["labelled"]:
            facts["cross_section_pb"] = dataset.cross_section()
    else:
        from ampnn.providers import load

        model = load(name)
        engine = model.description.engine
        facts = model.metadata | {"loop_content": model.loop_content, "engine": engine}
    print(json.dumps(facts, indent=2))


@app.command()
def config(item: Literal["olp", "include", "env"]) -> None:
    """Print the BLHA library, its header folder, or shell lines that set the search paths."""
    if item == "env":
        for name, folders in installation.search_paths().items():
            for folder in folders:
                print(f'export {name}="${{{name}:+${name}:}}"{shlex.quote(str(folder))}')
    else:
        print(installation.OLP_LIBRARY if item == "olp" else installation.INCLUDE_FOLDER)


def main(arguments: list[str] | None = None) -> None:
    # A batch system's SIGTERM unwinds like Ctrl-C, which removes unfinished output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(arguments, prog_name="ampnn")
    except AmpnnError as error:
        sys.exit(f"ampnn: {error}")
    except OSError as error:
        place = f"'{error.filename}': " if error.filename else ""
        sys.exit(f"ampnn: {place}{error.strerror or error}")
