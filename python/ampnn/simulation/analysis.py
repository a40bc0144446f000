"""Rivet's histograms of a run's event files, shard by shard and then merged."""

from functools import partial
from pathlib import Path

from ampnn.card import AnyCard
from ampnn.files import put_in_place, scratch_for, tidy
from ampnn.progress import progress_bar
from ampnn.simulation import programs, rivet
from ampnn.workers import Workers

HISTOGRAMS = "histograms.yoda"


def event_file(folder: Path, index: int) -> Path:
    return folder / f"events-{index}.hepmc.gz"


def _analyse_shard(
    card: AnyCard, events: Path, hadronic: float | None, output: Path, log: Path
) -> None:
    with scratch_for(output) as scratch:
        if output.exists():  # by a worker that was lost before it could say so
            return
        rivet.analyse(card, events, scratch / output.name, scratch / log.name, hadronic)
        for path in (log, output):
            put_in_place(scratch / path.name, path)


def analyse_events(
    card: AnyCard, events: Path, hadronic: float | None, folder: Path, workers: Workers
) -> None:
    """Write to `folder` the shards that it lacks, and then HISTOGRAMS."""
    events, count = events.absolute(), len(list(events.glob("events-*.hepmc.gz")))
    parts = [folder / f"shard-{index}.yoda" for index in range(count)]
    tasks = [
        partial(
            _analyse_shard, card, event_file(events, i), hadronic, part, folder / f"rivet-{i}.log"
        )
        for i, part in enumerate(parts)
        if not part.exists()
    ]
    with progress_bar("analyse", len(tasks), "files") as bar:
        workers.run_all(tasks, folder, lambda _: bar.update(), "threads", programs.kill_all)
    tidy(*parts)
    rivet.merge(parts, folder / HISTOGRAMS, folder / "rivet-merge.log")
