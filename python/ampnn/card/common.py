"""What the cards for both kinds of collider share."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field

from ampnn import _core
from ampnn.external.settings import Exact
from ampnn.settings import Count, Index, Number, Positive, PositiveGeV, Section

FERMI_INVERSE_ALPHA = 132.507


def _policy(value: object) -> str | None:
    """YAML reads a bare `off` as false."""
    return None if value is None else _core.Policy("off" if value is False else str(value)).name


PointCount = Annotated[Count, Field(le=10_000_000)]
Energy = Annotated[PositiveGeV, Field(le=1e6)]
InverseAlpha = Annotated[Number, Field(ge=100, le=200)]
# Names that go into Sherpa's card or Rivet's command line.
PdfName = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
AnalysisName = Annotated[str, Field(pattern=r"^\w+(:\w+=[\w.+-]+)*$")]
DEFAULT_PDF = "NNPDF30_nlo_as_0118"


class BaseSampling(Section):
    points: PointCount = 20_000


class Target(Section):
    """An accuracy for `ampnn run` to reach by labelling more points."""

    median_error: Positive | None = None
    error_99: Positive | None = None
    max_points: PointCount = 100_000

    @property
    def quantiles(self) -> dict[float, float]:
        """The errors that were asked for, by the share of points that must lie below them."""
        errors = {0.5: self.median_error, 0.99: self.error_99}
        return {share: error for share, error in errors.items() if error is not None}

    def check(self, is_trained_by_precise: bool, first_points: int) -> None:
        if not self.quantiles:
            if self != Target():
                raise ValueError("target: give median_error, error_99 or both")
        elif not is_trained_by_precise:
            raise ValueError("target: only a model that the study trains by `precise` can have one")
        elif self.max_points < first_points:
            raise ValueError("target.max_points must be at least sampling.points")


class BaseGeneration(Section):
    events: Annotated[Count, Field(le=1_000_000_000)] = 10_000
    scale_variations: bool = False
    reweight: Annotated[str | None, BeforeValidator(_policy)] = None
    audit: bool = True
    integration_error: Annotated[Positive, Field(lt=1)] = 0.005
    analyses: tuple[AnalysisName, ...] = ()


class BaseCard(Section):
    process: str
    seed: Annotated[Index, Field(lt=2**32)] = 1
    scheduler: str | None = None
    exact: Exact = Exact()
    target: Target = Target()

    @property
    def subprocesses(self) -> list[str]:
        return [self.process]

    def parts(self) -> list[Self]:
        """A card for each subprocess's model."""
        return [self]
