"""Which exact provider to use: a card's `exact` section, or a short form of it."""

import json
import os
import shutil
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.settings import AnyCase, Positive, Section, validated
from ampnn.yaml_file import from_folder, read_yaml

Kind = Literal["builtin", "madloop", "openloops", "njet", "gosam", "blha"]
OrderLine = Annotated[str, Field(pattern=r"^[^\n\r|>]+$")]


class Exact(Section):
    provider: Annotated[Kind | None, AnyCase] = None
    path: str | None = None
    signer: str | None = None
    order: tuple[OrderLine, ...] = ()
    factor: Positive | None = None
    timeout: Annotated[Positive, Field(le=1e6)] = 120

    @model_validator(mode="after")
    def _keys_apply(self) -> Self:
        is_external = self.provider not in (None, "builtin")
        applies = {
            "path": is_external,
            "factor": is_external,
            "signer": self.provider in ("njet", "gosam"),
            "order": is_external and self.provider != "madloop",
        }
        for key, is_used in applies.items():
            if getattr(self, key) and not is_used:
                raise ValueError(
                    f"'{key}' does not apply to the provider {self.provider or 'builtin'}"
                )
        return self

    def anchored(self, folder: Path) -> Self:
        """With absolute paths. A bare name that is not in `folder` is left to the search paths."""

        def anchor(name: str) -> str:
            path = from_folder(folder.absolute(), name)
            return str(path) if "/" in name or path.exists() else name

        paths = self.model_dump(include={"path", "signer"}, exclude_none=True)
        return self.model_copy(update={key: anchor(name) for key, name in paths.items()})

    def for_process(self, process: str) -> Self:
        """With the default provider filled in."""
        if self.provider is not None:
            return self
        is_built_in = _core.is_diphoton(_core.Process(process))
        return self.model_copy(update={"provider": "builtin" if is_built_in else "madloop"})


def parse_choice(choice: str) -> Exact:
    """From KIND, KIND:PATH, a YAML file with an `exact` section, or that section as JSON."""
    if choice.startswith("{"):
        return Exact(**json.loads(choice))
    if choice.lower().endswith((".yaml", ".yml")):
        file = from_folder(Path(), choice)
        section: Exact = validated(Exact, read_yaml(file).get("exact", {}), f"{file}: exact")
        return section.anchored(file.parent)
    kind, _, path = choice.partition(":")
    if kind.lower() not in get_args(Kind):
        raise AmpnnError(
            f"the exact provider '{choice}' is neither a YAML file, nor KIND or KIND:PATH with one "
            f"of the kinds {', '.join(get_args(Kind))}"
        )
    settings: Exact = validated(Exact, {"provider": kind, "path": path or None}, f"'{choice}'")
    return settings.anchored(Path())


def find_madgraph(path: str | None = None) -> str | None:
    return shutil.which(path or os.environ.get("AMPNN_MADGRAPH", "mg5_aMC"))
