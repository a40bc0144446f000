"""What all sections of a card are made of: checked numbers, known keys and clear errors."""

import difflib
import re
from decimal import Decimal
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

# The powers of ten that may follow a number, in any letter case.
_MULTIPLES = {"k": 3, "m": 6}
_ENERGY_UNITS = {"mev": -3, "gev": 0, "tev": 3}


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _scaled(text: str, powers: dict[str, int], expected: str) -> float:
    """In decimal, so that 0.0912 TeV is the very number that 91.2 is."""
    text = text.strip().lower()
    suffix = next(filter(text.endswith, powers), "")
    try:
        return float(Decimal(text.removesuffix(suffix)).scaleb(powers.get(suffix, 0)))
    except (ArithmeticError, ValueError):
        raise ValueError(f"expected {expected}") from None


def _whole(value: object) -> object:
    if not isinstance(value, str):
        return _not_boolean(value)
    if re.fullmatch(r"\d{1,3}[.,]\d{3}", value):
        raise ValueError(f"'{value}' can be read in two ways: write it with no separator")
    return _scaled(value, _MULTIPLES, "a whole number, such as 100000, 1e5 or 100k")


def in_gev(value: object) -> object:
    if not isinstance(value, str):
        return value
    return _scaled(value, _ENERGY_UNITS, "a number in GeV, or one with a unit, as in 13.6 TeV")


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
Number = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_boolean)]
Positive = Annotated[Number, Field(gt=0)]
GeV = Annotated[Number, BeforeValidator(in_gev)]
PositiveGeV = Annotated[GeV, Field(gt=0)]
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
