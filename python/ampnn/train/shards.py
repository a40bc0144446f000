"""An ensemble's replicas in shards, each of which is fitted with a seed of its own.

The replicas of `precise` share layers and a loss, so they are a single shard, with checkpoints.
"""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ampnn import _core
from ampnn.dataset import Points, concatenate
from ampnn.files import new_file, scratch_for
from ampnn.model_file import Tensors
from ampnn.progress import progress_bar
from ampnn.train.samples import Sample
from ampnn.train.settings import AntennaTraining, PreciseTraining, Training, VirtualTraining
from ampnn.workers import Workers, end_processes

# Fewer would spend much of their time on compiling.
_SHARD_REPLICAS = 5


@dataclass(frozen=True)
class Job:
    process: str
    flavours: int
    settings: Training | VirtualTraining
    seed: int
    folder: Path
    """For finished shards and checkpoints."""

    def output(self, index: int) -> Path:
        return self.folder / f"replicas-{index}.npz"


def _fit(job: Job, replicas: int, training: Points, held_out: Points, index: int) -> Tensors:
    process, settings = job.process, job.settings.model_copy(update={"replicas": replicas})
    rng = np.random.default_rng([job.seed, 3, index])
    if isinstance(settings, AntennaTraining):
        from ampnn.train.antenna import fit_antenna

        return fit_antenna(process, concatenate([training, held_out]), settings, rng)
    if not isinstance(settings, PreciseTraining):
        from ampnn.train.fks import fit_fks

        return fit_fks(
            process, Sample.of(process, concatenate([training, held_out])), settings, rng
        )
    if not _core.Process(process).is_loop_induced:
        from ampnn.train.precise_virtual import fit_precise_virtual

        return fit_precise_virtual(
            process, job.flavours, training, held_out, settings, rng, job.folder
        )
    from ampnn.train.precise import fit_precise

    samples = Sample.of(process, training), Sample.of(process, held_out)
    return fit_precise(process, *samples, settings, rng, job.folder)


def _run_shard(job: Job, points: list[Path], index: int, replicas: int) -> int:
    from ampnn.train.backend import threadpool_limits

    if not job.output(index).exists():  # a worker may have been lost before it could say so
        training, held_out = (Points(**np.load(path)) for path in points)
        # More threads would change the rounding, and spin on XLA's cores.
        with threadpool_limits(1, "blas"):
            tensors = _fit(job, replicas, training, held_out, index)
        with new_file(job.output(index)) as partial:
            np.savez(partial, allow_pickle=False, **tensors)
    return replicas


def _joined(shards: list[Tensors]) -> Tensors:
    """All but the layers, and the output scaling of each network and replica, is common."""
    tensors = dict(shards[0])
    for name, tensor in tensors.items():
        if "layer." in name or (name.startswith("output.") and tensor.ndim == 2):
            tensors[name] = np.concatenate(
                [shard[name] for shard in shards], int("layer." not in name)
            )
    return tensors


def fit_ensemble(job: Job, training: Points, held_out: Points, workers: Workers) -> Tensors:
    """The papers' replicas split all of these points in their own ways."""
    total = job.settings.replicas
    size = total if isinstance(job.settings, PreciseTraining) else _SHARD_REPLICAS
    sizes = [min(size, total - first) for first in range(0, total, size)]
    pending = {i: replicas for i, replicas in enumerate(sizes) if not job.output(i).exists()}
    with scratch_for(job.folder / "points") as scratch:
        files = [scratch / "training.npz", scratch / "held-out.npz"]
        for path, points in zip(files, (training, held_out), strict=True):
            np.savez(path, allow_pickle=False, **points.columns())
        tasks = [functools.partial(_run_shard, job, files, *shard) for shard in pending.items()]
        if len(tasks) == 1:
            workers.run_one(tasks[0], scratch)
        elif tasks:
            with progress_bar("train", sum(pending.values()), "replicas") as bar:
                workers.run_all(tasks, scratch, bar.update, abort=end_processes)
    return _joined([dict(np.load(job.output(index))) for index in range(len(sizes))])
