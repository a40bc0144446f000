"""A card's `training` section, for each method."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ampnn import _core
from ampnn.settings import AnyCase, Count, Index, Positive, Section

# The default layers of the `precise` method, for four, five and more legs.
_GATED_LAYERS = [(16, 16, 16, 16), (48, 48, 48, 16), (64, 64, 64, 16)]
# For a virtual correction with up to three, four and five partons.
_VIRTUAL_LAYERS = [(32, 32, 32, 16), (48, 48, 48, 16), (32, 32, 32, 16)]

Replicas = Annotated[Count, Field(ge=2, le=64)]
Layers = Annotated[tuple[Annotated[Count, Field(le=512)], ...], Field(min_length=1, max_length=15)]
Batch = Annotated[Count, Field(le=65_536)]


class PreciseTraining(Section):
    """Settings that are left out follow from the process and the number of points."""

    activation: ClassVar[str] = "gated"

    method: Literal["precise"] = "precise"
    replicas: Replicas = 4
    layers: Layers | None = None
    batch: Batch | None = None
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
        if legs.is_loop_induced:
            # A mass makes the energy one more variable.
            default, batch = _GATED_LAYERS[min(legs.legs - 4 + bool(legs.constants), 2)], 1024
        else:
            # Each point enters once for every order of its gluons.
            size = max(legs.legs - 5, 0)
            default, batch = _VIRTUAL_LAYERS[size], 1024 >> size
        layers = self.layers or default
        sizes = {
            "layers": layers,
            "batch": batch,
            "shared_layers": len(layers) - 1,
            "steps": max(points // 2, 5000),
        }
        return self.model_copy(update=sizes | self.model_dump(exclude_none=True))


class PaperTraining(Section):
    """What the methods of both papers share."""

    replicas: Replicas = 20
    layers: Layers
    batch: Batch
    learning_rate: Positive = 1e-3
    patience: Count = 100
    epochs: Count = 10_000

    @property
    def activation(self) -> str:
        return "silu"


class AntennaTraining(PaperTraining):
    """The defaults are those of arXiv:2302.04005."""

    method: Literal["antenna", "naive"] = "antenna"
    layers: Layers = (64, 64, 64)
    batch: Batch = 256


class MomentumTraining(PaperTraining):
    """The defaults are those of arXiv:2106.09474."""

    layers: Layers = (20, 40, 20)
    batch: Batch = 512
    scaling: Annotated[Literal["standard", "minmax"], AnyCase] = "standard"
    loss: Annotated[Literal["mse", "msle"], AnyCase] = "mse"

    @property
    def activation(self) -> str:
        return "relu" if self.scaling == "minmax" else "tanh"


class NaiveTraining(MomentumTraining):
    method: Literal["naive"] = "naive"


class FksTraining(MomentumTraining):
    method: Literal["fks"] = "fks"
    y_p: Annotated[Positive, Field(lt=1)] | None = None


type Methods = dict[str, type[Section]]
METHODS: Methods = {"precise": PreciseTraining, "fks": FksTraining, "naive": NaiveTraining}
VIRTUAL_METHODS: Methods = {
    "precise": PreciseTraining,
    "antenna": AntennaTraining,
    "naive": AntennaTraining,
}


def _by_method(methods: Methods, subject: str) -> Callable[[object], object]:
    """Each method has keys of its own."""

    def validate(data: object) -> object:
        if isinstance(data, tuple(methods.values())):
            return data
        keys = data if isinstance(data, dict) else {}
        method = str(keys.get("method", "precise"))
        if method.lower() not in methods:
            raise ValueError(
                f"the method is '{method}', but must be one of {', '.join(methods)} for {subject}"
            )
        method = method.lower()
        for key in keys:
            owners = [name for name, kind in methods.items() if key in kind.model_fields]
            if owners and method not in owners:
                raise ValueError(f"'{key}' is a setting of {' and '.join(owners)}, not of {method}")
        return methods[method].model_validate(keys | {"method": method} if keys else data)

    return validate


Training = Annotated[
    PreciseTraining | FksTraining | NaiveTraining,
    BeforeValidator(_by_method(METHODS, "a loop-induced process")),
]
VirtualTraining = Annotated[
    PreciseTraining | AntennaTraining,
    BeforeValidator(_by_method(VIRTUAL_METHODS, "a virtual correction")),
]


def training_type(process: str) -> Any:
    return Training if _core.Process(process).is_loop_induced else VirtualTraining
