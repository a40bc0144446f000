"""Sherpa's integration, which is done once for all shards of a run."""

import json
import math
import shutil
import tempfile
import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from ampnn.card import AnyCard, Card, LeptonCard, is_model_file
from ampnn.files import new_folder, scratch_for
from ampnn.sampling import load_pdf
from ampnn.simulation import cards, sherpa
from ampnn.simulation.sherpa import CrossSection
from ampnn.simulation.sources import Sources, models_by_subprocess, uses_external
from ampnn.stages import stage_key
from ampnn.workers import Workers

SETUP = "sherpa"
LOG = "integration.log"
_RESULT = "integration.json"
_EXACT_CARD = "exact.yaml"
_HADRONIC_ERROR = 1e-4
# Keys of `generation`. sherpa/run_card.cpp leaves their settings out of its own key too.
_ONLY_FOR_EVENTS = {"events", "analyses", "scale_variations", "exact_weights", "audit"}


@dataclass(frozen=True)
class Integration:
    cross_section: CrossSection
    hadronic: float | None
    """The cross section in pb that normalises jet rates."""
    seconds: float

    @classmethod
    def read(cls, folder: Path) -> "Integration":
        return cls(**json.loads((folder / _RESULT).read_text()))


def integration_key(card: AnyCard, sources: Sources) -> str:
    # A virtual correction is reweighted inside the integrand.
    ignoring = _ONLY_FOR_EVENTS | ({"reweight"} if isinstance(card, Card) else set())
    sections = {"collider", "cuts", "generation"}
    return stage_key(card, sections, *sources.identities, ignoring=ignoring)


def write_setup(card: AnyCard, models: list[str], setup: Path) -> None:
    """Sherpa's card, beside copies of the files that it names."""
    if models == ["exact"] and card.generation.exact_weights:  # the nominal weights are exact
        generation = card.generation.model_copy(update={"exact_weights": False})
        card = card.model_copy(update={"generation": generation})
    setup.mkdir(exist_ok=True)
    chosen = [name for name in models_by_subprocess(models, card).values() if name != "exact"]
    names = []
    for index, model in enumerate(chosen):
        copy = setup / ("model.ampnn" if len(chosen) == 1 else f"model-{index}.ampnn")
        names.append(shutil.copyfile(model, copy).name if is_model_file(model) else model)
    exact_card = _EXACT_CARD if uses_external(card) else None
    if exact_card:
        settings = card.exact.model_dump(mode="json", exclude_defaults=True)
        (setup / exact_card).write_text(yaml.safe_dump({"exact": settings}))
    (setup / "Run.dat").write_text(
        cards.run_card(card, " ".join(names) or "exact", exact_card), "utf-8"
    )


def _hadronic_cross_section(card: LeptonCard, folder: Path, seed: int) -> float:
    """In pb, at NLO."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "Run.dat").write_text(cards.quark_pair_card(card), "utf-8")
        born = sherpa.integrate(Path(scratch), folder / "hadronic.log", seed, _HADRONIC_ERROR)[0]
    return born * float(1 + load_pdf(card.collider.pdf).alphasQ(card.scale) / math.pi)


def _run(card: AnyCard, setup: Path, folder: Path) -> None:
    if folder.exists():  # by a worker that was lost before it could say so
        return
    seed = 1 + int(np.random.default_rng([card.seed, 5]).integers(sherpa.SEEDS))
    start = time.perf_counter()
    with new_folder(folder) as work:
        shutil.copytree(setup, work / SETUP)
        error = card.generation.integration_error
        total = sherpa.integrate(work / SETUP, work / LOG, seed, error)
        hadronic = None if isinstance(card, Card) else _hadronic_cross_section(card, work, seed)
        result = Integration(total, hadronic, time.perf_counter() - start)
        (work / _RESULT).write_text(json.dumps(asdict(result), indent=2))


def integrate(card: AnyCard, sources: Sources, folder: Path, workers: Workers) -> None:
    """Create `folder`, with the integrated card in SETUP."""
    folder = folder.absolute()
    with scratch_for(folder.parent / "setup") as setup:
        write_setup(card, sources.models, setup)
        workers.run_one(partial(_run, card, setup, folder), setup)
