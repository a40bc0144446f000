"""Events from Sherpa, analysed by Rivet, in seeded shards on all cores."""

import json
import math
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ampnn import _core, installation
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.card import Card
from ampnn.files import new_folder
from ampnn.progress import progress_bar
from ampnn.providers import Provider, exact, load
from ampnn.sampling import load_pdf
from ampnn.simulation import programs, rivet, sherpa
from ampnn.simulation.event_file import finish_event_file
from ampnn.simulation.logs import combined_audit, total_counts
from ampnn.simulation.sherpa import CrossSection
from ampnn.workers import available_cores, run_all

HISTOGRAMS = "histograms.yoda"
_RATIOS = "surrogate-over-exact.npy"
_SUMMARY = "summary.json"
_EXACT_CARD = "exact.yaml"


@dataclass(frozen=True)
class Summary:
    integration: CrossSection
    events: CrossSection
    counts: dict[str, int]
    audit: dict[str, Any] | None
    """If the events were reweighted."""
    seconds: dict[str, float]


def read_results(folder: Path) -> tuple[Summary, Floats]:
    """The summary, and surrogate / exact for each event that has both weights."""
    return Summary(**json.loads((folder / _SUMMARY).read_text())), np.load(folder / _RATIOS)


def open_provider(model: str, card: Card) -> Provider:
    if model == "exact":
        return exact(card.process, card.exact)
    provider = load(model, card.process)
    if provider.process != card.process:
        raise AmpnnError(f"the model '{model}' is for {provider.process}, not for {card.process}")
    return provider


def _uses_external(card: Card) -> bool:
    """The default MadLoop is spared where nothing asks for exact values."""
    generation = card.generation
    is_needed = generation.exact_weights or generation.reweight != "off" or card.model == "exact"
    is_external = card.exact.for_process(card.process).provider != "builtin"
    return is_external and (is_needed or card.exact.provider is not None)


def check_requirements(card: Card) -> str:
    """Whatever would stop the generation, found before anything long starts.

    Returns the identity of the external provider, if there is one.
    """
    installation.require_sherpa()
    installation.require_rivet()
    load_pdf(card.collider.pdf)
    rivet.check_analyses(card)
    if _uses_external(card):
        return exact(card.process, card.exact).description.identity
    if card.generation.exact_weights:
        exact(card.process)
    return ""


def _shard_sizes(events: int) -> list[int]:
    """Fixed by the event count alone, so that results do not depend on the number of cores."""
    shards = min(2 * math.ceil(math.sqrt(events) / 100), math.ceil(events / 100))
    return [(events + index) // shards for index in range(shards)]


def _run_shard(
    card: Card, folder: Path, index: int, events: int, seed: int, on_events: Callable[[int], object]
) -> tuple[CrossSection, float, Floats]:
    # Sherpa writes to its databases, so each shard works on copies.
    work = folder / f"shard-{index}"
    shutil.copytree(folder / "sherpa", work)
    raw, cross_section = sherpa.generate_events(
        work, seed, events, folder / f"sherpa-{index}.log", on_events
    )
    event_file = folder / f"events-{index}.hepmc.gz"
    trials, ratios = finish_event_file(raw, event_file, card.generation.exact_weights)
    shutil.rmtree(work)
    rivet.analyse(card, event_file, folder / f"shard-{index}.yoda", folder / f"rivet-{index}.log")
    return cross_section, trials, ratios


def generate(card: Card, model: str, folder: Path, jobs: int | None = None) -> Summary:
    """`model` is a shipped name, a path or "exact". Call `check_requirements` first."""
    if model == "exact":  # the nominal weights are the exact ones
        generation = card.generation.model_copy(update={"exact_weights": False})
        card = card.model_copy(update={"generation": generation})
    sizes = _shard_sizes(card.generation.events)
    # Sherpa's generator takes seeds below 2^31; these differ from each other and between cards.
    seeds = 1 + np.random.default_rng([card.seed, 2]).choice(10**9, len(sizes) + 1, replace=False)
    with new_folder(folder) as partial:
        setup = partial / "sherpa"
        setup.mkdir()
        if model != "exact" and not _core.is_shipped(model):
            model = Path(shutil.copy(model, setup / "model.ampnn")).name
        exact_card = _EXACT_CARD if _uses_external(card) else None
        if exact_card:
            settings = card.exact.model_dump(mode="json", exclude_defaults=True)
            (setup / exact_card).write_text(yaml.safe_dump({"exact": settings}))
        (setup / "Run.dat").write_text(sherpa.run_card(card, model, exact_card))

        integration_log = partial / "integration.log"
        start = time.perf_counter()
        integration = sherpa.integrate(
            setup, integration_log, seeds[-1], card.generation.integration_error
        )
        integrated = time.perf_counter()
        with progress_bar("generate", card.generation.events, "events") as bar:
            outcomes = run_all(
                ThreadPoolExecutor(jobs or available_cores()),
                lambda i: _run_shard(card, partial, i, sizes[i], seeds[i], bar.update),
                range(len(sizes)),
                abort=programs.kill_all,
            )
        parts = [partial / f"shard-{index}.yoda" for index in range(len(sizes))]
        rivet.merge(parts, partial / HISTOGRAMS, partial / "rivet-merge.log")

        cross_sections, trials, ratios = zip(*outcomes, strict=True)
        shares = np.array(cross_sections) * np.array(trials)[:, None] / sum(trials)
        logs = [partial / f"sherpa-{index}.log" for index in range(len(sizes))]
        summary = Summary(
            integration=integration,
            events=(shares[:, 0].sum(), math.hypot(*shares[:, 1])),
            counts=total_counts([integration_log, *logs]),
            audit=combined_audit(logs),
            seconds={"integrate": integrated - start, "generate": time.perf_counter() - integrated},
        )
        (partial / _SUMMARY).write_text(json.dumps(asdict(summary), indent=2))
        np.save(partial / _RATIOS, np.concatenate(ratios))
    return summary
