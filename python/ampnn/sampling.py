"""Phase-space points inside a card's cuts."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import vegas

from ampnn import _core, installation
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.card import AnyCard, Card, LeptonCard
from ampnn.card.protons import PHOTON
from ampnn.dataset import Points, concatenate, write_dataset
from ampnn.files import new_folder
from ampnn.progress import progress_bar
from ampnn.providers import envelope
from ampnn.virtuals import energies

_BATCH = 20_000
_ADAPTATIONS = 10
# A step of adaptation gives up if this many trials yield too few points inside the cuts.
_MAX_TRIALS = 2_000_000


def load_pdf(name: str) -> Any:
    try:
        import lhapdf
    except ImportError:
        raise AmpnnError("sampling needs LHAPDF: install conda-forge's lhapdf") from None
    lhapdf.setVerbosity(0)
    lhapdf.setPaths([*lhapdf.paths(), *map(str, installation.pdf_folders())])
    try:
        return lhapdf.mkPDF(name, 0)
    except RuntimeError:
        raise AmpnnError(
            f"LHAPDF cannot load the PDF set '{name}': install it with `lhapdf install {name}`"
        ) from None


class _Grid:
    """Draws points through a VEGAS grid over a mapping of phase space.

    The unit grid adapts only the incoming momenta, to a matrix element with no structure, and
    leaves the final state flat. The VEGAS grid adapts every variable to the amplitude's poles.
    """

    def __init__(self, card: Card, pdf: Any, unit: bool, rng: np.random.Generator) -> None:
        self._card, self._pdf, self._unit, self._rng = card, pdf, unit, rng
        self._process = _core.Process(card.process)
        mapping = _core.Mapping.FLAT if unit else _core.Mapping.COLLIDER
        self._space = _core.PhaseSpace(
            self._process, card.collider.energy, card.cuts.to_core(), mapping
        )
        self._map = vegas.AdaptiveMap([[0, 1]] * self._space.adaptable_dimensions, ninc=48)

    def _scale(self, momenta: Floats) -> Floats:
        match self._card.collider.scale:
            case "m_aa":
                pair = momenta[:, np.equal(self._process.codes, PHOTON)].sum(axis=1)
                return np.asarray(np.sqrt(pair[:, 0] ** 2 - np.sum(pair[:, 1:] ** 2, axis=1)))
            case "ht":
                return np.asarray(np.hypot(momenta[..., 1], momenta[..., 2]).sum(axis=1))
            case fixed:
                return np.full(len(momenta), fixed)

    def _luminosity(self, momenta: Floats) -> Floats:
        """x1 f(x1) x2 f(x2), times what takes the couplings from their defaults to the card's."""
        fractions = 2 * momenta[:, :2, 0] / self._card.collider.energy
        density, alpha_s = self._pdf.xfxQ, self._pdf.alphasQ
        power = self._process.alpha_s_power
        first, second = self._process.codes[:2]
        constant = (self._card.alpha / _core.DEFAULT_ALPHA) ** self._process.alpha_power
        return np.array([
            constant * density(first, x1, mu) * density(second, x2, mu)
            * (alpha_s(mu) / _core.DEFAULT_ALPHA_S) ** power
            for (x1, x2), mu in zip(fractions.tolist(), self._scale(momenta).tolist(), strict=True)
        ])  # fmt: skip

    def trials(self) -> tuple[Floats, Floats, Floats]:
        """A batch's grid coordinates, momenta and weights, which are 0 outside the cuts."""
        random = self._rng.random((_BATCH, self._space.dimensions))
        coordinates = random[:, : self._map.dim].copy()
        mapped, jacobian = np.empty_like(coordinates), np.empty(_BATCH)
        self._map.map(coordinates, mapped, jacobian)
        random[:, : self._map.dim] = mapped
        momenta, weight = self._space.generate(random)
        inside = weight > 0
        weight[inside] *= jacobian[inside] * self._luminosity(momenta[inside])
        return coordinates, momenta, weight

    def _guide(self, momenta: Floats) -> Floats:
        if self._unit:
            s = 4 * momenta[:, 0, 0] * momenta[:, 1, 0]
            return np.asarray(s ** (4.0 - self._process.legs))
        return envelope(self._card.process, momenta)

    def adapt(self) -> None:
        for _ in range(_ADAPTATIONS):
            # A grid that learnt from a handful of points would close in on them.
            trials = accepted = 0
            while accepted < 1000:
                if trials >= _MAX_TRIALS:
                    raise AmpnnError(f"only {accepted} of {trials} points pass the cuts")
                coordinates, momenta, weight = self.trials()
                inside = weight != 0
                weight[inside] *= self._guide(momenta[inside])
                self._map.add_training_data(coordinates, weight**2)
                trials += _BATCH
                accepted += int(inside.sum())
            self._map.adapt(alpha=0.75)


def _draw(trial: Callable[[], tuple[Floats, Floats]], count: int, bar: Any) -> tuple[Points, int]:
    """`count` points inside the cuts, with weights that sum to the cross section's estimate."""
    parts, trials, missing = [], 0, count
    while missing > 0:
        momenta, weight = trial()
        kept = np.flatnonzero(weight)[:missing]
        missing -= len(kept)
        trials += _BATCH if missing > 0 else int(kept[-1]) + 1
        parts.append((momenta[kept], weight[kept]))
        bar.update(len(kept))
        if trials >= _MAX_TRIALS and count - missing < min(count, 100):
            raise AmpnnError(f"only {count - missing} of {trials} points pass the cuts")
    momenta, weight = map(np.concatenate, zip(*parts, strict=True))
    return Points(momenta, weight / trials), trials


def _trials(
    card: AnyCard, unit: bool, rng: np.random.Generator
) -> Callable[[], tuple[Floats, Floats]]:
    """What draws a batch of momenta with their weights."""
    if isinstance(card, Card):
        grid = _Grid(card, load_pdf(card.collider.pdf), unit, rng)
        grid.adapt()
        return lambda: grid.trials()[1:]
    process, collider = _core.Process(card.process), card.collider
    space = _core.AnnihilationSpace(
        process, collider.energy, collider.energy_spread, card.cuts.to_core(), unit
    )

    def trial() -> tuple[Floats, Floats]:
        momenta, weight = space.generate(rng.random((_BATCH, space.dimensions)))
        return momenta, weight * (card.alpha / _core.DEFAULT_ALPHA) ** process.alpha_power

    return trial


def draw_points(card: AnyCard, total: int, rng: np.random.Generator) -> tuple[Points, int]:
    """Points from the card's grids, and the number of trials that they took."""
    unit_points = {"unit": total, "mixed": total // 2}.get(card.sampling.grid, 0)
    parts, trials = [], 0
    with progress_bar("sample", total, "points") as bar:
        for unit, count in [(True, unit_points), (False, total - unit_points)]:
            if count == 0:
                continue
            points, tried = _draw(_trials(card, unit, rng), count, bar)
            assert points.weight is not None
            parts.append(Points(points.momenta, points.weight * count / total))
            trials += tried
    points = concatenate(parts)
    if isinstance(card, Card):
        return points, trials
    factors = card.sampling.scale_range ** rng.uniform(-1, 1, total)
    return replace(points, mu=factors * energies(points.momenta)), trials


def sample(card: AnyCard, folder: Path) -> None:
    """Write a dataset of unlabelled points."""
    if isinstance(card, LeptonCard) and card.is_inclusive:
        raise AmpnnError(f"choose a subprocess with --process: {', '.join(card.subprocesses)}")
    with new_folder(folder) as partial:
        rng = np.random.default_rng([card.seed, 0])
        points, trials = draw_points(card, card.sampling.points, rng)
        settings = card.model_dump(include={"seed", "collider", "cuts", "sampling"})
        write_dataset(partial, card.process, points, settings | {"trials": trials})
