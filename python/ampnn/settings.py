"""What all sections of a card are made of: checked numbers, known keys and clear errors."""

import difflib
from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from ampnn._core import AmpnnError

MAX_CARD_BYTES = 1 << 20


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _whole(value: object) -> object:
    try:
        return float(value) if isinstance(value, str) else _not_boolean(value)
    except ValueError:
        raise ValueError("expected a whole number") from None


Number = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_boolean)]
Positive = Annotated[Number, Field(gt=0)]
Count = Annotated[int, BeforeValidator(_whole), Field(ge=1)]
Index = Annotated[int, BeforeValidator(_whole), Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: object) -> object:
        if data is None:  # a heading with nothing under it
            return {}
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key).lower(), cls.model_fields, n=1)
                known = ", ".join(cls.model_fields)
                hint = f"did you mean '{close[0]}'?" if close else f"the keys here are {known}"
                raise ValueError(f"unknown key '{key}'; {hint}")
        return data


def validated(kind: Any, data: object, source: str) -> Any:
    """Check settings against a type, and name the first fault by its key."""
    try:
        return TypeAdapter(kind).validate_python(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        raise AmpnnError(": ".join(filter(None, [source, place, cause]))) from None


class _Loader(yaml.SafeLoader):
    """Numbers stay text until their key's type is known: YAML would read 030 as 24, 1:30 as 90."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Refuse a repeated key, which would silently replace the earlier one."""
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_CARD_BYTES:
        raise AmpnnError(f"{path}: a card is limited to {MAX_CARD_BYTES >> 20} MiB")
    try:
        data = yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}:" if error.problem_mark else ""
        raise AmpnnError(f"{path}:{line} {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise AmpnnError(f"{path}: not a YAML card in UTF-8") from None
    if not isinstance(data, dict):
        raise AmpnnError(f"{path}: expected keys and values, such as 'process: g g -> a a g'")
    return data
