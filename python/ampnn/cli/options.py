"""Arguments that several commands take, and what they stand for."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ampnn import _core
from ampnn._core import AmpnnError

if TYPE_CHECKING:
    from ampnn.card import AnyCard
    from ampnn.external.settings import Exact
    from ampnn.workers import Workers

CardPath = Annotated[Path, typer.Argument(metavar="CARD", help="A YAML study card.")]
DatasetPath = Annotated[Path, typer.Argument(metavar="DATASET", help="A dataset's folder.")]
NewFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to create.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Cores to use; all by default.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(help="A dask.distributed scheduler's address or .json file, or `local`."),
]
Seed = Annotated[int | None, typer.Option(min=0, max=10**9, help="In place of the card's.")]
ExactChoice = Annotated[
    str | None,
    typer.Option("--exact", help="The exact provider: KIND, KIND:PATH, or a card's file."),
]


def exact_settings(choice: str | None) -> "Exact":
    from ampnn.external.settings import Exact, parse_choice

    return Exact() if choice is None else parse_choice(choice)


def given(**options: object) -> dict[str, object]:
    return {key: value for key, value in options.items() if value is not None}


def card_for(path: Path, process: str) -> "AnyCard":
    """For that one process, with its legs in that order."""
    from ampnn.card import read_card

    card, legs = read_card(path), _core.Process(process)
    for part in card.parts():
        own = _core.Process(part.process)
        if _core.serves_legs(own, legs) and own.constants == legs.constants:
            return part.model_copy(update={"process": str(legs)})
    raise AmpnnError(f"the card is for {card.process}, not for {legs}")


def workers(jobs: int | None, scheduler: str | None, card: "AnyCard | None" = None) -> "Workers":
    """The command line's scheduler takes the place of the card's."""
    from ampnn.workers import Workers

    scheduler = scheduler or (card.scheduler if card else None) or "local"
    return Workers(jobs, None if scheduler.lower() == "local" else scheduler)
