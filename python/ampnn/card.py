"""The study card. docs/card.md describes each key."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from ampnn import _core
from ampnn.external.settings import Exact
from ampnn.settings import Count, Index, Number, Positive, Section, read_yaml, validated
from ampnn.train.settings import PreciseTraining, Training

PHOTON = 22
_HEAVY_BOSONS = {23, 24, -24, 25}
_FERMI_INVERSE_ALPHA = 132.507


def _process(text: str) -> str:
    process = _core.Process(text)
    process.require_loop_induced()
    others = [code for leg, code in enumerate(process.codes) if leg not in process.partons]
    if process.partons[:2] != [0, 1] or not set(others) <= {PHOTON, *_HEAVY_BOSONS}:
        raise ValueError(
            "a card has cuts only for partons that make jets, photons, W, Z and H; for "
            f"{process.names_str}, use `ampnn sample --sherpa-card`"
        )
    return str(process)


def _policy(value: object) -> str | None:
    """YAML reads a bare `off` as false."""
    return None if value is None else _core.Policy("off" if value is False else str(value)).name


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
    inverse_alpha: Annotated[Number, Field(ge=100, le=200)] | None = None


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
    reweight: Annotated[str | None, BeforeValidator(_policy)] = None
    audit: bool = True
    exact_weights: bool = True
    integration_error: Annotated[Positive, Field(lt=1)] = 0.005
    analyses: tuple[AnalysisName, ...] = ()


class Card(Section):
    process: Annotated[str, AfterValidator(_process)]
    seed: Annotated[Index, Field(lt=2**32)] = 1
    model: str | None = None
    exact: Exact = Exact()
    collider: Collider = Collider()
    cuts: Cuts = Cuts()
    sampling: Sampling = Sampling()
    target: Target = Target()
    training: Training = PreciseTraining()
    generation: Generation = Generation()

    @model_validator(mode="after")
    def _can_be_sampled(self) -> Self:
        if self.collider.scale == "m_aa" and self.photons != 2:
            raise ValueError("collider.scale: m_aa needs a process with two photons")
        cuts = self.cuts
        least = sum(_core.Process(self.process).masses) + self.jets * cuts.jet_pt
        if self.photons > 0:
            least += max(cuts.leading_photon_pt - cuts.photon_pt, 0) + self.photons * cuts.photon_pt
        if self.collider.energy <= least:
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
        return len(_core.Process(self.process).partons) - 2

    @property
    def photons(self) -> int:
        return _core.Process(self.process).codes.count(PHOTON)

    @property
    def bosons(self) -> list[int]:
        """The PDG codes of the W, Z and Higgs bosons."""
        return [code for code in _core.Process(self.process).codes if code in _HEAVY_BOSONS]

    @property
    def alpha(self) -> float:
        """By default alpha(0) for photons alone, and otherwise that of the Fermi constant."""
        if self.collider.inverse_alpha is not None:
            return 1 / self.collider.inverse_alpha
        return 1 / _FERMI_INVERSE_ALPHA if self.bosons else _core.DEFAULT_ALPHA


def read_card(path: Path) -> Card:
    """Paths in the card are taken from the card's own folder."""
    card: Card = validated(Card, read_yaml(path), str(path))
    paths: dict[str, object] = {"exact": card.exact.anchored(path.parent)}
    if card.model is not None and card.model != "exact" and not _core.is_shipped(card.model):
        paths["model"] = str(path.parent / Path(card.model).expanduser())
    return card.model_copy(update=paths)
