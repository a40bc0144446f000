"""Exact values for a dataset's points, shard by shard."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.dataset import Dataset, label_metadata, read_shard, write_shard
from ampnn.external.settings import Exact
from ampnn.files import claimed, tidy
from ampnn.progress import progress_bar, say
from ampnn.providers import exact
from ampnn.virtuals import energies
from ampnn.workers import LOCAL, Workers

# One for each process of the pool, since an external provider takes a while to start.
_provider = functools.lru_cache(maxsize=4)(exact)


class _Outcome(NamedTuple):
    points: int
    unstable: int = 0
    failure: str | None = None


def _label_shard(settings: Exact, identity: str, path: Path) -> _Outcome:
    points, metadata = read_shard(path)
    if points.value is not None:  # by a worker that was lost before it could say so
        return _Outcome(len(points), int(np.isnan(points.value).sum()))
    provider = _provider(metadata["process"], settings)
    if provider.description.identity != identity:
        raise AmpnnError(
            f"a worker has the provider {provider.description.identity}, not {identity}"
        )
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


def _label_pending(dataset: Dataset, workers: Workers, settings: Exact) -> None:
    pending, earlier = {}, set()
    for path, (points, metadata) in zip(dataset.shards, dataset.with_metadata(), strict=True):
        if points.value is None:
            pending[path.absolute()] = len(points)
        else:
            earlier.add(metadata["labels"]["provider"])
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
    tasks = [functools.partial(_label_shard, settings, provider.identity, path) for path in pending]
    with progress_bar("label", sum(pending.values()), "points") as bar:
        outcomes = workers.run_all(
            tasks, dataset.folder.absolute(), lambda done: bar.update(done.points)
        )
    if unstable := sum(outcome.unstable for outcome in outcomes):
        say(f"{unstable} points are numerically unstable, and training will leave them out")
    if failures := [outcome.failure for outcome in outcomes if outcome.failure]:
        raise AmpnnError(
            f"{len(failures)} of {len(dataset.shards)} shards are left for a rerun to label, and "
            f"the others are done: {failures[0]}"
        )


def label(dataset: Dataset, workers: Workers = LOCAL, settings: Exact | None = None) -> None:
    """Label the shards that lack values, so that an interrupted run carries on."""
    if dataset.is_labelled():
        say(f"'{dataset.folder}' is already labelled")
        return
    with claimed(dataset.lock):
        _label_pending(dataset, workers, settings or Exact())
        tidy(*dataset.shards)
