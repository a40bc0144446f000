"""The study card. docs/card.md describes each key."""

import difflib
from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from ampnn import _core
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


def _process(text: str) -> str:
    return str(_core.Process(text))


def _scale(value: object) -> object:
    if str(value).lower() in ("m_aa", "ht"):
        return str(value).lower()
    try:
        if 1 < (number := float(str(value))) < 1e6:
            return number
    except ValueError:
        pass
    raise ValueError("expected a scale in GeV above 1, m_aa or ht")


Number = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_boolean)]
Positive = Annotated[Number, Field(gt=0)]
Count = Annotated[int, BeforeValidator(_whole), Field(ge=1)]
Index = Annotated[int, BeforeValidator(_whole), Field(ge=0)]
Width = Annotated[Count, Field(le=512)]
# Names that go into Sherpa's card or Rivet's command line.
PdfName = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
AnalysisName = Annotated[str, Field(pattern=r"^\w+(:\w+=[\w.+-]+)*$")]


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


class Collider(Section):
    energy: Annotated[Positive, Field(le=1e6)] = 13600
    pdf: PdfName = "NNPDF30_nlo_as_0118"
    scale: Annotated[float | Literal["m_aa", "ht"], BeforeValidator(_scale)] = _core.DEFAULT_MU


class Cuts(Section):
    """The one statement of the cuts: the sampler, Sherpa and Rivet all take them from here."""

    leading_photon_pt: Number = 40
    photon_pt: Positive = 30
    photon_eta: Annotated[Positive, Field(le=10)] = 2.37
    diphoton_mass: Number = 0
    isolation_radius: Annotated[Number, Field(le=3)] = 0.4
    isolation_epsilon: Number = 0.05
    jet_pt: Positive = 20
    jet_eta: Annotated[Positive, Field(le=10)] = 5
    jet_radius: Positive = 0.4
    separation: Number = 0.4

    def to_core(self) -> _core.Cuts:
        return _core.Cuts(**self.model_dump())


class Sampling(Section):
    points: Annotated[Count, Field(le=10_000_000)] = 20_000
    grid: Literal["mixed", "unit", "vegas"] = "mixed"


class Training(Section):
    method: Literal["precise"] = "precise"
    replicas: Annotated[Count, Field(ge=2, le=64)] = 4
    layers: Annotated[tuple[Width, ...], Field(min_length=1, max_length=15)] = (64, 64, 64)
    shared_layers: Index = 0
    steps: Count = 20_000
    batch: Annotated[Count, Field(le=65_536)] = 512
    learning_rate: Positive = 3e-3

    @model_validator(mode="after")
    def _something_is_not_shared(self) -> Self:
        if self.shared_layers >= len(self.layers):
            raise ValueError("shared_layers must be less than the number of layers")
        return self


class Generation(Section):
    events: Annotated[Count, Field(le=1_000_000_000)] = 10_000
    weighted: bool = False
    shower: bool = False
    scale_variations: bool = False
    exact_weights: bool = True
    integration_error: Annotated[Positive, Field(lt=1)] = 0.005
    analyses: tuple[AnalysisName, ...] = ()


class Card(Section):
    process: Annotated[str, AfterValidator(_process)]
    seed: Annotated[Index, Field(lt=2**32)] = 1
    model: str | None = None
    collider: Collider = Collider()
    cuts: Cuts = Cuts()
    sampling: Sampling = Sampling()
    training: Training = Training()
    generation: Generation = Generation()

    @model_validator(mode="after")
    def _can_be_sampled(self) -> Self:
        if _core.Process(self.process).alpha_power != 2:
            raise ValueError(f"a card's process needs two photons, which {self.process} lacks")
        cuts = self.cuts
        photons = max(cuts.leading_photon_pt, cuts.photon_pt) + cuts.photon_pt
        if self.collider.energy <= photons + self.jets * cuts.jet_pt:
            raise ValueError(
                f"a collider energy of {self.collider.energy:g} GeV cannot produce events inside "
                "the cuts; energies and cuts are in GeV"
            )
        return self

    @property
    def jets(self) -> int:
        return _core.Process(self.process).legs - 4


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


def validated[Settings: Section](kind: type[Settings], data: object, source: str) -> Settings:
    """Check settings, and name the first fault by its key."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        raise AmpnnError(": ".join(filter(None, [source, place, cause]))) from None


def read_card(path: Path) -> Card:
    """A model's path in the card is taken from the card's own folder."""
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
    card = validated(Card, data, str(path))
    if card.model is not None and card.model != "exact" and not _core.is_shipped(card.model):
        return card.model_copy(update={"model": str(path.parent / Path(card.model).expanduser())})
    return card
