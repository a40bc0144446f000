"""The fits of the papers' methods: Adam, until each network's validation error stops falling."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Flags, Floats, Rows
from ampnn.progress import progress_bar
from ampnn.train.backend import Tensor, compiled, ops, tensors, tree
from ampnn.train.network import dense_kernels, dense_outputs
from ampnn.train.optimisers import Adam
from ampnn.train.settings import PaperTraining

_VALIDATION_SHARE = 0.2

type Cost = Callable[[Tensor, Tensor], Tensor]
"""Of each point, from its outputs and its row of a table. The last axis is that of both."""


@dataclass(frozen=True)
class Objective:
    tables: Floats
    """(networks, points, columns): what the costs need to know of each point."""
    loss: Cost
    monitor: Cost
    """On the validation points, this picks the best epoch."""
    heads: int = 1


@dataclass(frozen=True)
class Callbacks:
    """What acts besides early stopping. By default nothing does."""

    plateau_epochs: float = math.inf
    """After this many with no better monitor, the learning rate falls by the factor."""
    plateau_factor: float = 1
    least_ratio: float = 0
    """A network stops once its training loss has stayed below this share of its validation loss."""
    ratio_epochs: float = math.inf


class _Stack(NamedTuple):
    """The networks that are still training, along the first axis of every array."""

    kernels: list[Tensor]
    optimisers: list[Adam]
    offsets: Tensor
    """Where each one's table starts."""


class _Progress:
    """Each network's best monitor so far, and what its callbacks have made of it."""

    def __init__(self, copies: int, settings: PaperTraining, callbacks: Callbacks) -> None:
        self._patience, self._callbacks = settings.patience, callbacks
        self.lowest = np.full(copies, np.inf)
        self.rates = np.full(copies, settings.learning_rate, np.float32)
        # Epochs since the best one, since that or a change of the rate, and since the ratio held.
        self._waits = np.zeros((3, copies), int)

    def running(self) -> Flags:
        stale, _, overfitted = self._waits
        return np.asarray((stale < self._patience) & (overfitted < self._callbacks.ratio_epochs))

    def record(self, networks: Rows, monitor: Floats, ratio: Floats) -> Flags:
        """Returns which of them have just had their best epoch."""
        running = self.running()[networks]
        better = running & (monitor < self.lowest[networks])
        self.lowest[networks[better]] = monitor[better]
        self._waits[:, networks] += 1
        self._waits[:2, networks[better]] = 0
        self._waits[2, networks[running & (ratio >= self._callbacks.least_ratio)]] = 0
        on_plateau = self._waits[1] >= self._callbacks.plateau_epochs
        self.rates[on_plateau] *= self._callbacks.plateau_factor
        self._waits[1, on_plateau] = 0
        return np.asarray(better)


def _compile_epoch(objective: Objective, activation: str, needs_ratio: bool) -> Any:
    def epoch(
        stack: _Stack,
        data: list[Tensor],
        batches: Tensor,
        validation: Tensor,
        rates: Tensor,
        done: Tensor,
    ) -> tuple[_Stack, Tensor, Tensor]:
        """Also returns the monitor, and the training loss over the validation loss."""
        x, table = data
        offsets = stack.offsets

        def mean(cost: Cost, kernels: list[Tensor], rows: Tensor) -> Tensor:
            outputs = dense_outputs(kernels, ops.take(x, rows, axis=0), activation)
            return ops.mean(cost(outputs, ops.take(table, rows + offsets, axis=0)), axis=1)

        gradient = ops.grad(lambda kernels, rows: mean(objective.loss, kernels, rows))

        def take_step(index: Tensor, stack: _Stack) -> _Stack:
            count = done + ops.cast(index + 1, "float32")
            slopes = gradient(stack.kernels, batches[index])
            moves = [adam.step(g, count) for adam, g in zip(stack.optimisers, slopes, strict=True)]
            kernels = [
                kernel + rates[:, None, None] * step
                for kernel, (_, step) in zip(stack.kernels, moves, strict=True)
            ]
            return stack._replace(kernels=kernels, optimisers=[adam for adam, _ in moves])

        stack = ops.fori_loop(0, batches.shape[0], take_step, stack)
        monitor = mean(objective.monitor, stack.kernels, validation)
        if not needs_ratio:
            return stack, monitor, ops.ones_like(monitor)
        # As many training points as there are validation points stand for them all.
        trained = ops.reshape(ops.transpose(batches, (1, 0, 2)), (batches.shape[1], -1))
        seen, unseen = (
            mean(objective.loss, stack.kernels, rows)
            for rows in (trained[:, : validation.shape[1]], validation)
        )
        return stack, monitor, seen / unseen

    return compiled(epoch)


def fit_until_stopped(
    stage: str,
    inputs: Floats,
    objective: Objective,
    settings: PaperTraining,
    rng: np.random.Generator,
    callbacks: Callbacks,
) -> list[Floats]:
    """Fit the replicas of a network for each of the objective's tables.

    Every replica has its own starting weights and its own split of the points, and keeps the
    weights of its best epoch. The kernels have the shape (networks, replicas, rows, columns).
    """
    networks, points, columns = objective.tables.shape
    copies = networks * settings.replicas
    order = rng.permuted(np.tile(np.arange(points, dtype=np.int32), (copies, 1)), axis=1)
    validation, training = np.split(order, [math.ceil(_VALIDATION_SHARE * points)], axis=1)
    # Equal batches, so that all steps have one shape. Fewer points than steps sit out an epoch.
    steps = math.ceil(training.shape[1] / settings.batch)
    batch = training.shape[1] // steps

    best = dense_kernels([inputs.shape[1], *settings.layers, objective.heads], copies, rng)
    kernels, data = tensors([best, [inputs, objective.tables.reshape(-1, columns)]])
    stacked = np.arange(copies)
    offsets = ops.convert_to_tensor(stacked[:, None] // settings.replicas * points, "int32")
    stack = _Stack(kernels, [Adam.start(kernel) for kernel in kernels], offsets)
    progress = _Progress(copies, settings, callbacks)
    advance = _compile_epoch(objective, settings.activation, callbacks.least_ratio > 0)
    with progress_bar(stage, copies, "networks") as bar:
        for epoch in range(settings.epochs):
            running = progress.running()[stacked]
            bar.unit = f" networks done by epoch {epoch}"
            bar.update(copies - int(running.sum()) - bar.n)
            if not running.any():
                break
            # A smaller stack has to be compiled again, so stopped networks leave in groups.
            if 2 * running.sum() <= len(stacked):
                kept = np.flatnonzero(running)
                stack = tree.map_structure(lambda a, kept=kept: ops.take(a, kept, axis=0), stack)
                stacked = stacked[kept]
            rows = rng.permuted(training[stacked], axis=1)[:, : steps * batch]
            batches = rows.reshape(-1, steps, batch).swapaxes(0, 1)
            done = np.array(epoch * steps, np.float32)
            stack, monitor, ratio = advance(
                stack, data, batches, validation[stacked], progress.rates[stacked], done
            )
            better = progress.record(stacked, np.asarray(monitor), np.asarray(ratio))
            for kept_kernel, kernel in zip(best, stack.kernels, strict=True):
                kept_kernel[stacked[better]] = np.asarray(kernel)[better]
        bar.update(copies - bar.n)
    if not np.isfinite(progress.lowest).all():
        raise AmpnnError("training diverged: lower the learning rate")
    return [kernel.reshape(networks, settings.replicas, *kernel.shape[1:]) for kernel in best]
