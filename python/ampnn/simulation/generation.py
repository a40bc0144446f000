"""Events from Sherpa, analysed by Rivet, in seeded shards."""

import json
import math
import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ampnn.arrays import Floats
from ampnn.card import AnyCard, LeptonCard
from ampnn.files import key_of, new_folder, put_in_place, require_new, resumable, scratch_for, tidy
from ampnn.progress import progress_bar
from ampnn.providers import Provider
from ampnn.simulation import programs, sherpa
from ampnn.simulation.analysis import analyse_events, event_file
from ampnn.simulation.event_file import finish_event_file
from ampnn.simulation.integration import LOG, SETUP, Integration, integrate, write_setup
from ampnn.simulation.logs import combined_audit, total_counts
from ampnn.simulation.sherpa import CrossSection
from ampnn.simulation.sources import Sources
from ampnn.stages import stage_key
from ampnn.workers import LOCAL, Workers

_RATIOS = "surrogate-over-exact.npy"
_SUMMARY = "summary.json"


@dataclass(frozen=True)
class Summary:
    integration: CrossSection
    events: CrossSection
    counts: dict[str, int]
    audit: dict[str, Any] | None
    """If the events were reweighted."""
    seconds: dict[str, float]
    hadronic: float | None
    analyses: list[str]
    """Those of the card, which the folder's histograms are of."""


class Simulation(NamedTuple):
    providers: list[Provider]
    events: Path
    histograms: Path


def read_results(folder: Path) -> tuple[Summary, Floats]:
    """The summary, and surrogate / exact for each event that has both weights."""
    return Summary(**json.loads((folder / _SUMMARY).read_text())), np.load(folder / _RATIOS)


def events_key(card: AnyCard, sources: Sources) -> str:
    sections = {"collider", "cuts", "generation"}
    return stage_key(card, sections, *sources.identities, ignoring={"analyses"})


@dataclass(frozen=True)
class _Shard:
    folder: Path
    index: int
    events: int
    seed: int
    has_exact_weights: bool

    @property
    def log(self) -> Path:
        return self.folder / f"sherpa-{self.index}.log"

    @property
    def totals(self) -> Path:
        """Its last file, which shows that it is finished."""
        return self.folder / f"totals-{self.index}.npz"

    def run(self, on_events: Callable[[int], object] = lambda count: None) -> int:
        """Returns the number of its events."""
        with scratch_for(self.totals) as scratch:
            if self.totals.exists():  # by a worker that was lost before it could say so
                return self.events
            outputs = [event_file(self.folder, self.index), self.log, self.totals]
            events, log, totals = (scratch / path.name for path in outputs)
            # Sherpa writes to its databases, so each shard works on copies.
            setup = shutil.copytree(self.folder / SETUP, scratch / SETUP)
            raw, total = sherpa.generate_events(setup, self.seed, self.events, log, on_events)
            trials, ratios = finish_event_file(raw, events, self.events, self.has_exact_weights)
            np.savez(totals, cross_section=total, trials=trials, ratios=ratios)
            for path in outputs:
                put_in_place(scratch / path.name, path)
        return self.events


def _shards(card: AnyCard, has_exact_weights: bool, folder: Path) -> list[_Shard]:
    """Fixed by the card alone, so that results do not depend on the number of workers."""
    events = card.generation.events
    # A weighted NLO event is cheap beside starting Sherpa and Rivet.
    effort = events / 10 if isinstance(card, LeptonCard) else events
    count = min(2 * math.ceil(math.sqrt(effort) / 100), math.ceil(effort / 100))
    seeds = 1 + np.random.default_rng([card.seed, 2]).choice(sherpa.SEEDS, count, replace=False)
    return [
        _Shard(folder, index, (events + index) // count, int(seed), has_exact_weights)
        for index, seed in enumerate(seeds)
    ]


def _run_shards(shards: list[_Shard], folder: Path, workers: Workers) -> None:
    pending = [shard for shard in shards if not shard.totals.exists()]
    with progress_bar("generate", sum(shard.events for shard in pending), "events") as bar:
        if workers.scheduler is None:
            tasks = [partial(shard.run, bar.update) for shard in pending]
            workers.run_all(tasks, folder, isolation="threads", abort=programs.kill_all)
        else:
            workers.run_all([shard.run for shard in pending], folder, bar.update)
    tidy(*(shard.totals for shard in shards))


def _write_summary(card: AnyCard, shards: list[_Shard], folder: Path, seconds: float) -> Summary:
    integration = Integration.read(folder)
    totals = [dict(np.load(shard.totals)) for shard in shards]
    trials = np.array([each["trials"] for each in totals])
    shares = np.array([each["cross_section"] for each in totals]) * trials[:, None] / trials.sum()
    logs = [shard.log for shard in shards]
    summary = Summary(
        integration=integration.cross_section,
        events=(shares[:, 0].sum(), math.hypot(*shares[:, 1])),
        counts=total_counts([folder / LOG, *logs]),
        audit=combined_audit(logs),
        seconds={"integrate": integration.seconds, "generate": seconds},
        hadronic=integration.hadronic,
        analyses=list(card.generation.analyses),
    )
    (folder / _SUMMARY).write_text(json.dumps(asdict(summary), indent=2))
    np.save(folder / _RATIOS, np.concatenate([each["ratios"] for each in totals]))
    return summary


def generate(
    card: AnyCard,
    sources: Sources,
    folder: Path,
    workers: Workers = LOCAL,
    integration: Path | None = None,
) -> Summary:
    """Create `folder`. Sherpa integrates first, unless that is done and in `integration`."""
    with resumable(folder, events_key(card, sources)) as kept:
        require_new(folder)
        integration, work = integration or kept / "integration", kept / "events"
        if not integration.exists():
            integrate(card, sources, integration, workers)
        if not work.exists():
            with new_folder(work) as partial_work:
                shutil.copytree(integration, partial_work, dirs_exist_ok=True)
                write_setup(card, sources.models, partial_work / SETUP)
        start = time.perf_counter()
        has_exact_weights = card.generation.exact_weights and sources.models != ["exact"]
        shards = _shards(card, has_exact_weights, work)
        _run_shards(shards, work, workers)

        analysis = kept / f"analysis-{key_of(card.generation.analyses)}"
        analysis.mkdir(exist_ok=True)
        analyse_events(card, work, Integration.read(work).hadronic, analysis, workers)
        shutil.copytree(analysis, work, dirs_exist_ok=True)
        summary = _write_summary(card, shards, work, time.perf_counter() - start)
        put_in_place(work, folder)
    return summary
