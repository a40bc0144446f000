"""A card's `training` section, for each method."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ampnn import _core
from ampnn.settings import Count, Index, Positive, Section

# The default layers of the `precise` method, for four, five and more legs.
_GATED_LAYERS = [(16, 16, 16, 16), (48, 48, 48, 16), (64, 64, 64, 16)]

Replicas = Annotated[Count, Field(ge=2, le=64)]
Layers = Annotated[tuple[Annotated[Count, Field(le=512)], ...], Field(min_length=1, max_length=15)]
Batch = Annotated[Count, Field(le=65_536)]


class PreciseTraining(Section):
    """Settings that are left out follow from the process and the number of points."""

    activation: ClassVar[str] = "gated"

    method: Literal["precise"] = "precise"
    replicas: Replicas = 4
    layers: Layers | None = None
    batch: Batch = 1024
    learning_rate: Positive = 4e-3
    shared_layers: Index | None = None
    steps: Count | None = None

    @model_validator(mode="after")
    def _something_is_not_shared(self) -> Self:
        if (self.shared_layers or 0) >= len(self.layers or _GATED_LAYERS[-1]):
            raise ValueError("shared_layers must be less than the number of layers")
        return self

    def sized_for(self, process: str, points: int) -> Self:
        legs = _core.Process(process)
        # A mass makes the energy one more variable.
        layers = self.layers or _GATED_LAYERS[min(legs.legs - 4 + bool(legs.constants), 2)]
        sizes = {
            "layers": layers,
            "shared_layers": len(layers) - 1,
            "steps": max(points // 2, 5000),
        }
        return self.model_copy(update=sizes | self.model_dump(exclude_none=True))


class PaperTraining(Section):
    """The defaults are those of arXiv:2106.09474."""

    replicas: Replicas = 20
    layers: Layers = (20, 40, 20)
    batch: Batch = 512
    learning_rate: Positive = 1e-3
    scaling: Literal["standard", "minmax"] = "standard"
    loss: Literal["mse", "msle"] = "mse"
    patience: Count = 100
    epochs: Count = 10_000

    @property
    def activation(self) -> str:
        return "relu" if self.scaling == "minmax" else "tanh"


class NaiveTraining(PaperTraining):
    method: Literal["naive"] = "naive"


class FksTraining(PaperTraining):
    method: Literal["fks"] = "fks"
    y_p: Annotated[Positive, Field(lt=1)] | None = None


_AnyTraining = PreciseTraining | FksTraining | NaiveTraining
METHODS: dict[str, type[_AnyTraining]] = {
    "precise": PreciseTraining,
    "fks": FksTraining,
    "naive": NaiveTraining,
}


def _for_method(data: object) -> object:
    """Each method has keys of its own."""
    if isinstance(data, tuple(METHODS.values())):
        return data
    keys = data if isinstance(data, dict) else {}
    method = str(keys.get("method", "precise"))
    if method not in METHODS:
        raise ValueError(f"the method is '{method}', but must be one of {', '.join(METHODS)}")
    for key in keys:
        owners = [name for name, kind in METHODS.items() if key in kind.model_fields]
        if owners and method not in owners:
            raise ValueError(f"'{key}' is a setting of {' and '.join(owners)}, not of {method}")
    return METHODS[method].model_validate(data)


Training = Annotated[_AnyTraining, BeforeValidator(_for_method)]
