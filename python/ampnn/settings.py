"""What all sections of a card are made of: checked numbers, known keys and clear errors."""

import difflib
from typing import Annotated, Any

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
