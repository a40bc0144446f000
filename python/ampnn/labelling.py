"""Exact values for a dataset's points, on all cores."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from ampnn.dataset import Dataset, label_metadata, read_shard, write_shard
from ampnn.progress import progress_bar, say
from ampnn.providers import exact
from ampnn.workers import available_cores, run_all


def _label_shard(path: Path) -> tuple[int, int]:
    """Returns how many points the shard has, and how many of them are unstable."""
    points, metadata = read_shard(path)
    provider = exact(metadata["process"])
    result = provider(points.momenta)
    value = np.where(result.in_domain, result.value, np.nan)
    labels = label_metadata(provider.description.identity, provider.description.light_flavours)
    labelled = replace(points, value=value, accuracy=result.error / value)
    write_shard(path, labelled, metadata | {"labels": labels})
    return len(points), int(np.sum(~result.in_domain))


def label(dataset: Dataset, jobs: int | None = None) -> None:
    """Label the shards that lack values, so that an interrupted run carries on."""
    pending = {
        path: len(points)
        for path, points in zip(dataset.shards, dataset, strict=True)
        if points.value is None
    }
    if not pending:
        say(f"'{dataset.folder}' is already labelled")
        return
    exact(dataset.process)  # fails here, once, if there is none
    # Processes, since COLLIER keeps global state.
    workers = min(jobs or available_cores(), len(pending))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    with progress_bar("label", sum(pending.values()), "points") as bar:
        outcomes = run_all(pool, _label_shard, pending, lambda outcome: bar.update(outcome[0]))
    if unstable := sum(failed for _, failed in outcomes):
        say(f"{unstable} points are numerically unstable, and training will leave them out")
