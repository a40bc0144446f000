"""The card of a study of a loop-induced process at a proton collider."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ampnn import _core
from ampnn.card.common import (
    DEFAULT_PDF,
    FERMI_INVERSE_ALPHA,
    BaseCard,
    BaseGeneration,
    BaseSampling,
    Energy,
    InverseAlpha,
    PdfName,
)
from ampnn.settings import AnyCase, GeV, Number, Positive, PositiveGeV, Section, in_gev
from ampnn.train.settings import PreciseTraining, Training

PHOTON = 22
_HEAVY_BOSONS = {23, 24, -24, 25}


def _process(text: str) -> str:
    process = _core.Process(text)
    process.require_learnable()
    others = [code for leg, code in enumerate(process.codes) if leg not in process.partons]
    if process.partons[:2] != [0, 1] or not set(others) <= {PHOTON, *_HEAVY_BOSONS}:
        raise ValueError(
            "a card has cuts only for partons that make jets, photons, W, Z and H; for "
            f"{process.names_str}, use `ampnn sample --sherpa-card`"
        )
    return str(process)


def _scale(value: object) -> object:
    if str(value).lower() in ("m_aa", "ht"):
        return str(value).lower()
    try:
        if 1 < (number := float(str(in_gev(value)))) < 1e6:
            return number
    except ValueError:
        pass
    raise ValueError("expected a scale in GeV above 1, m_aa or ht")


class Collider(Section):
    energy: Energy = 13600
    pdf: PdfName = DEFAULT_PDF
    scale: Annotated[float | Literal["m_aa", "ht"], BeforeValidator(_scale)] = _core.DEFAULT_MU
    inverse_alpha: InverseAlpha | None = None


class Cuts(Section):
    """The one statement of the cuts: the sampler, Sherpa and Rivet all take them from here."""

    leading_photon_pt: GeV = 40
    photon_pt: PositiveGeV = 30
    photon_eta: Annotated[Positive, Field(le=10)] = 2.37
    diphoton_mass: GeV = 0
    isolation_radius: Annotated[Number, Field(le=3)] = 0.4
    isolation_epsilon: Number = 0.05
    jet_pt: PositiveGeV = 20
    jet_eta: Annotated[Positive, Field(le=10)] = 5
    jet_radius: Positive = 0.4
    separation: Number = 0.4

    def to_core(self) -> _core.Cuts:
        return _core.Cuts(**self.model_dump())


class Sampling(BaseSampling):
    grid: Annotated[Literal["mixed", "unit", "vegas"], AnyCase] = "mixed"


class Generation(BaseGeneration):
    weighted: bool = False
    shower: bool = False
    exact_weights: bool = True


class Card(BaseCard):
    process: Annotated[str, AfterValidator(_process)]
    model: str | None = None
    collider: Collider = Collider()
    cuts: Cuts = Cuts()
    sampling: Sampling = Sampling()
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
        is_precise = self.model is None and self.training.method == "precise"
        self.target.check(is_precise, self.sampling.points)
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
        return 1 / FERMI_INVERSE_ALPHA if self.bosons else _core.DEFAULT_ALPHA
