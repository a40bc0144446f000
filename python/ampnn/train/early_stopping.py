"""The fits of the paper's methods: Adam, until each network's validation loss stops falling."""

import math
from typing import Any, NamedTuple

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.progress import progress_bar
from ampnn.train.backend import Tensor, compiled, ops, tensors, tree
from ampnn.train.network import dense_kernels, dense_outputs
from ampnn.train.optimisers import Adam
from ampnn.train.settings import PaperTraining

_VALIDATION_SHARE = 0.2


class _Stack(NamedTuple):
    """The networks that are still training, along the first axis of every array."""

    kernels: list[Tensor]
    optimisers: list[Adam]
    targets: Tensor
    shifts: Tensor


def _signed_logarithm(x: Tensor) -> Tensor:
    """ln(1 + x), continued so that a negative prediction still has a slope."""
    return ops.where(x < 0, -1.0, 1.0) * ops.log1p(ops.where(x < 0, -x, x))


def _compile_epoch(settings: PaperTraining) -> Any:
    def losses(kernels: list[Tensor], stack: _Stack, x: Tensor, rows: Tensor) -> Tensor:
        predicted = dense_outputs(kernels, ops.take(x, rows, axis=0), settings.activation)
        pair = predicted + stack.shifts, ops.take_along_axis(stack.targets, rows, axis=1)
        ours, theirs = map(_signed_logarithm, pair) if settings.loss == "msle" else pair
        return ops.mean(ops.square(ours - theirs), axis=1)

    def epoch(
        stack: _Stack, x: Tensor, batches: Tensor, validation: Tensor, done: Tensor
    ) -> tuple[_Stack, Tensor]:
        def take_step(index: Tensor, stack: _Stack) -> _Stack:
            count = done + ops.cast(index + 1, "float32")
            slopes = ops.grad(losses)(stack.kernels, stack, x, batches[index])
            moves = [adam.step(g, count) for adam, g in zip(stack.optimisers, slopes, strict=True)]
            kernels = [
                kernel + settings.learning_rate * step
                for kernel, (_, step) in zip(stack.kernels, moves, strict=True)
            ]
            return stack._replace(kernels=kernels, optimisers=[adam for adam, _ in moves])

        stack = ops.fori_loop(0, batches.shape[0], take_step, stack)
        return stack, losses(stack.kernels, stack, x, validation)

    return compiled(epoch)


def fit_until_stopped(
    stage: str,
    inputs: Floats,
    targets: Floats,
    shifts: Floats,
    settings: PaperTraining,
    rng: np.random.Generator,
) -> list[Floats]:
    """Fit the replicas of several networks, each to a row of `targets` less its shift.

    Every replica has its own starting weights and its own split of the points, and keeps the
    weights of its best epoch. The kernels have the shape (networks, replicas, rows, columns).
    """
    copies, points = len(targets) * settings.replicas, len(inputs)
    order = rng.permuted(np.tile(np.arange(points, dtype=np.int32), (copies, 1)), axis=1)
    validation, training = np.split(order, [math.ceil(_VALIDATION_SHARE * points)], axis=1)
    # Equal batches, so that all steps have one shape. Fewer points than steps sit out an epoch.
    steps = math.ceil(training.shape[1] / settings.batch)
    batch = training.shape[1] // steps

    best = dense_kernels([inputs.shape[1], *settings.layers], copies, rng)
    columns = [np.repeat(array, settings.replicas, axis=0) for array in (targets, shifts[:, None])]
    kernels, x = tensors([best, inputs])
    stack = _Stack(kernels, [Adam.start(kernel) for kernel in kernels], *tensors(columns))
    stacked = np.arange(copies)
    lowest, best_epoch = np.full(copies, np.inf), np.zeros(copies, int)
    advance = _compile_epoch(settings)
    with progress_bar(stage, copies, "networks") as bar:
        for epoch in range(settings.epochs):
            running = epoch - best_epoch[stacked] <= settings.patience
            bar.unit = f" networks done by epoch {epoch}"
            bar.update(copies - int(running.sum()) - bar.n)
            if not running.any():
                break
            # A smaller stack has to be compiled again, so stopped networks leave in groups.
            if 2 * running.sum() <= len(stacked):
                kept = np.flatnonzero(running)
                stack = tree.map_structure(lambda a, kept=kept: ops.take(a, kept, axis=0), stack)
                stacked, running = stacked[kept], running[kept]
            rows = rng.permuted(training[stacked], axis=1)[:, : steps * batch]
            batches = rows.reshape(-1, steps, batch).swapaxes(0, 1)
            done = np.array(epoch * steps, np.float32)
            stack, losses = advance(stack, x, batches, validation[stacked], done)
            better = running & (np.asarray(losses) < lowest[stacked])
            improved = stacked[better]
            lowest[improved], best_epoch[improved] = np.asarray(losses)[better], epoch
            for kept_kernel, kernel in zip(best, stack.kernels, strict=True):
                kept_kernel[improved] = np.asarray(kernel)[better]
        bar.update(copies - bar.n)
    if not np.isfinite(lowest).all():
        raise AmpnnError("training diverged: lower the learning rate")
    return [kernel.reshape(len(targets), settings.replicas, *kernel.shape[1:]) for kernel in best]
