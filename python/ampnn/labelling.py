"""Exact values for a dataset's points, on all cores."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.dataset import Dataset, label_metadata, read_shard, write_shard
from ampnn.external.settings import Exact
from ampnn.progress import progress_bar, say
from ampnn.providers import exact
from ampnn.virtuals import energies
from ampnn.workers import available_cores, process_pool, run_all

# One for each process of the pool, since an external provider takes a while to start.
_provider = functools.cache(exact)


class _Outcome(NamedTuple):
    points: int
    unstable: int = 0
    failure: str | None = None


def _label_shard(settings: Exact, path: Path) -> _Outcome:
    points, metadata = read_shard(path)
    provider = _provider(metadata["process"], settings)
    if points.mu is None and not provider.core.process.is_loop_induced:
        points = replace(points, mu=energies(points.momenta))
    try:
        result = provider(points.momenta, points.scales)
    except AmpnnError as error:
        return _Outcome(len(points), failure=str(error))
    value = np.where(result.in_domain, result.value, np.nan)
    labels = label_metadata(provider.description.identity, provider.description.light_flavours)
    labelled = replace(
        points,
        value=value,
        accuracy=result.error / np.abs(value),
        single_pole=result.single_pole,
        born=result.born,
    )
    write_shard(path, labelled, metadata | {"labels": labels})
    return _Outcome(len(points), int(np.sum(~result.in_domain)))


def label(dataset: Dataset, jobs: int | None = None, settings: Exact | None = None) -> None:
    """Label the shards that lack values, so that an interrupted run carries on."""
    pending, earlier = {}, set()
    for path, (points, metadata) in zip(dataset.shards, dataset.with_metadata(), strict=True):
        if points.value is None:
            pending[path] = len(points)
        else:
            earlier.add(metadata["labels"]["provider"])
    if not pending:
        say(f"'{dataset.folder}' is already labelled")
        return
    settings = settings or Exact()
    # Fails here, once, if there is no provider.
    provider = exact(dataset.process, settings).description
    if provider.note:
        say(provider.note)
    # Only the built-in amplitude can show that two providers agree.
    if earlier - {provider.identity} and not _core.has_exact(_core.Process(dataset.process)):
        raise AmpnnError(
            f"'{dataset.folder}' has labels from {min(earlier)}, which {provider.identity} may not "
            "match: carry on with the same provider and settings"
        )
    pool = process_pool(min(jobs or available_cores(), len(pending)))
    task = functools.partial(_label_shard, settings)
    with progress_bar("label", sum(pending.values()), "points") as bar:
        outcomes = run_all(pool, task, pending, lambda outcome: bar.update(outcome.points))
    if unstable := sum(outcome.unstable for outcome in outcomes):
        say(f"{unstable} points are numerically unstable, and training will leave them out")
    if failures := [outcome.failure for outcome in outcomes if outcome.failure]:
        raise AmpnnError(
            f"{len(failures)} of {len(dataset.shards)} shards are left for a rerun to label, and "
            f"the others are done: {failures[0]}"
        )
