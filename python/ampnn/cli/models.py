"""The commands that bring models and points in, write them out, and describe them."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.cli.options import card_for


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
        study = paper_card(process) if card is None else card_for(card, process)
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
