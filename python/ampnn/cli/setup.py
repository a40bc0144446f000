"""The commands about the installation."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer

from ampnn import installation


def doctor() -> None:
    """Say what is installed, and how to get what is missing."""
    from ampnn.doctor import findings

    for finding in findings():
        print(finding)


def examples(
    folder: Annotated[Path, typer.Argument(help="The folder to create.")] = Path("examples"),
) -> None:
    """Copy the example cards, for ampnn and for Sherpa, into a new folder."""
    from ampnn.files import new_folder

    with new_folder(folder) as partial:
        for card in installation.EXAMPLE_FOLDER.iterdir():
            shutil.copyfile(card, partial / card.name)
    print(*sorted(folder.iterdir()), sep="\n")


def build() -> None:
    """Build the plugin and the analyses for the Sherpa 2.2 and the Rivet 4 that are on PATH."""
    from ampnn.plugins import build_plugins

    print(*build_plugins(), sep="\n")


def config(item: Literal["olp", "include", "cmake", "env"]) -> None:
    """Print the BLHA library, the header or CMake folder, or shell lines that set search paths."""
    places = {
        "olp": installation.OLP_LIBRARY,
        "include": installation.INCLUDE_FOLDER,
        "cmake": installation.CMAKE_FOLDER,
    }
    if item in places:
        print(places[item])
        return
    for name, folders in installation.search_paths().items():
        for folder in folders:
            print(f'export {name}="${{{name}:+${name}:}}"{shlex.quote(str(folder))}')
