"""The card of a study of e+ e- -> partons, whose models are of virtual corrections."""

import itertools
import re
from typing import Annotated, ClassVar, Literal, Self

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
from ampnn.settings import AnyCase, Number, Section
from ampnn.train.settings import PreciseTraining, VirtualTraining

_JETS = re.compile(r"(?P<beams>.*>)(?P<jets>(\s*(j|93)\b)+)\s*(?P<constants>\[.*)?", re.IGNORECASE)
_GLUON = 21
# A subprocess for each of them stands for all generations.
_QUARK_LINES = [(1,), (2,), (1, 1), (2, 2), (1, 2), (1, 3), (2, 4)]


def _subprocesses(text: str) -> list[_core.Process]:
    """Those that jets stand for, or else the process itself."""
    match = _JETS.fullmatch(text.strip())
    if match is None:
        return [_core.Process(text)]
    jets = len(match["jets"].split())
    if not 3 <= jets <= 5:
        raise ValueError("a prediction can have 3, 4 or 5 jets")
    final_states = [
        [*itertools.chain(*((q, -q) for q in lines)), *[_GLUON] * (jets - 2 * len(lines))]
        for lines in _QUARK_LINES
        if 2 * len(lines) <= jets
    ]
    return [
        _core.Process(" ".join([match["beams"], *map(str, codes), match["constants"] or ""]))
        for codes in final_states
    ]


def has_lepton_beams(text: str) -> bool:
    return _subprocesses(text)[0].is_annihilation


def _process(text: str) -> str:
    first, *others = _subprocesses(text)
    if not others:
        return str(first)
    beams = first.legs_str.partition(">")[0]
    return str(first).replace(first.legs_str, f"{beams}>{' j' * (first.legs - 2)}")


def _names(value: object) -> object:
    return (value,) if isinstance(value, str) else value or ()


Resolution = Annotated[Number, Field(lt=1 / 3)]


class LeptonCollider(Section):
    energy: Energy = 1000
    energy_spread: Annotated[Number, Field(lt=1)] = 0
    scale: Energy | None = None
    pdf: PdfName = DEFAULT_PDF
    inverse_alpha: InverseAlpha = FERMI_INVERSE_ALPHA


class LeptonCuts(Section):
    """The defaults are those of arXiv:2302.04005."""

    y_cut: Resolution = 1e-4
    resolved_y: Resolution = 0.01
    jet_y: Resolution = 0

    def to_core(self) -> _core.JetCuts:
        return _core.JetCuts(**self.model_dump())


class LeptonSampling(BaseSampling):
    grid: Annotated[Literal["mixed", "unit", "singular"], AnyCase] = "mixed"
    scale_range: Annotated[Number, Field(ge=1, le=1000)] = 4


class NloGeneration(BaseGeneration):
    weighted: ClassVar[bool] = True
    shower: ClassVar[bool] = False
    exact_weights: ClassVar[bool] = False


class LeptonCard(BaseCard):
    process: Annotated[str, AfterValidator(_process)]
    model: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()
    collider: LeptonCollider = LeptonCollider()
    cuts: LeptonCuts = LeptonCuts()
    sampling: LeptonSampling = LeptonSampling()
    training: VirtualTraining = PreciseTraining()
    generation: NloGeneration = NloGeneration()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        self.target.check(
            not self.model and self.training.method == "precise", self.sampling.points
        )
        if self.is_inclusive:
            if self.cuts.model_fields_set != {"jet_y"} or self.cuts.jet_y == 0:
                raise ValueError("cuts: jets need jet_y and no other, as only it is infrared-safe")
        elif self.model or "generation" in self.model_fields_set:
            raise ValueError(
                "a card for one subprocess trains its model, and has neither `model` nor "
                "`generation`; an NLO prediction needs all flavours, as in 'e- e+ -> j j j'"
            )
        if max(self.cuts.y_cut, self.cuts.jet_y) < 1e-8:
            raise ValueError("cuts: y_cut or jet_y must be at least 1e-8")
        return self

    @property
    def subprocesses(self) -> list[str]:
        return list(map(str, _subprocesses(self.process)))

    @property
    def is_inclusive(self) -> bool:
        return len(self.subprocesses) > 1

    @property
    def jets(self) -> int:
        return _core.Process(self.subprocesses[0]).legs - 2

    @property
    def scale(self) -> float:
        return self.collider.scale or self.collider.energy

    @property
    def alpha(self) -> float:
        return 1 / self.collider.inverse_alpha

    def parts(self) -> list[Self]:
        if not self.is_inclusive:
            return [self]
        cuts = LeptonCuts(y_cut=0, resolved_y=0, jet_y=self.cuts.jet_y)
        return [self.model_copy(update={"process": p, "cuts": cuts}) for p in self.subprocesses]
