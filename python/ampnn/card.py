"""The study card. docs/card.md describes each key."""

from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.settings import Count, Index, Number, Positive, Section, validated
from ampnn.train.settings import PreciseTraining, Training

MAX_CARD_BYTES = 1 << 20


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


Points = Annotated[Count, Field(le=10_000_000)]
# Names that go into Sherpa's card or Rivet's command line.
PdfName = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
AnalysisName = Annotated[str, Field(pattern=r"^\w+(:\w+=[\w.+-]+)*$")]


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
    points: Points = 20_000
    grid: Literal["mixed", "unit", "vegas"] = "mixed"


class Target(Section):
    """An accuracy for `ampnn run` to reach by labelling more points."""

    median_error: Positive | None = None
    error_99: Positive | None = None
    max_points: Points = 100_000

    @property
    def quantiles(self) -> dict[float, float]:
        """The errors that were asked for, by the share of points that must lie below them."""
        errors = {0.5: self.median_error, 0.99: self.error_99}
        return {share: error for share, error in errors.items() if error is not None}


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
    target: Target = Target()
    training: Training = PreciseTraining()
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

    @model_validator(mode="after")
    def _target_can_be_pursued(self) -> Self:
        if not self.target.quantiles:
            if self.target != Target():
                raise ValueError("target: give median_error, error_99 or both")
        elif self.model is not None or self.training.method != "precise":
            raise ValueError("target: only a model that the study trains by `precise` can have one")
        elif self.target.max_points < self.sampling.points:
            raise ValueError("target.max_points must be at least sampling.points")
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
    card: Card = validated(Card, data, str(path))
    if card.model is not None and card.model != "exact" and not _core.is_shipped(card.model):
        return card.model_copy(update={"model": str(path.parent / Path(card.model).expanduser())})
    return card
