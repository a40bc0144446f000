"""The fits of the `precise` method: SOAP, with a learning rate that falls to zero."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.progress import progress_bar
from ampnn.train.backend import Tensor, compiled, ops, tensors, tree
from ampnn.train.checkpoint import Checkpoint
from ampnn.train.network import GatedEnsemble
from ampnn.train.optimisers import Soap, orthonormal

# Steps compiled into one call, since the overhead of a call exceeds the work of a step. SOAP's
# bases are refreshed between calls.
_STEPS_PER_CALL = 20
_WARM_UP_STEPS = 200
_WARM_UP_SHARE = 0.05  # of a short run
_PREDICTION_BATCH = 20_000
# The loss is mostly that of the replicas' mean, which is what a model serves. The rest holds each
# replica to the data too, so that they differ only where the data leave room.
_REPLICA_SHARE = 0.3
# In typical residuals. Beyond this a point's pull fades, so that a bad label has next to none.
_OUTLIER = 20
_STUDENT_DEGREES = 4

type Loss = Callable[[Tensor, Tensor], Tensor]
"""Of outputs (replicas, points, ..., heads) and targets (points, ...)."""
type State = tuple[list[Tensor], list[Soap]]
type Bases = list[list[Tensor]]
"""The left and the right one of each optimiser."""


def robust_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Of outputs (replicas, points) and targets (points).

    It is quadratic up to the batch's typical residual, then linear, and at last logarithmic.
    """
    residuals = outputs - targets
    residual = ops.mean(residuals, axis=0)
    typical = ops.stop_gradient(ops.exp(ops.mean(ops.log(ops.abs(residual) + 1e-8))))

    def cost(r: Tensor) -> Tensor:
        reach = _OUTLIER * typical
        return reach * ops.mean(ops.log1p(ops.sqrt(r * r + typical * typical) / reach))

    return (1 - _REPLICA_SHARE) * cost(residual) + _REPLICA_SHARE * cost(residuals)


def error_loss(outputs: Tensor, residuals: Tensor) -> Tensor:
    """The likelihood of Student's distribution, whose tails leave room for bad labels."""
    log_sigma = outputs[0, :, 0]
    pull = residuals * ops.exp(-ops.clip(log_sigma, -20, 20))
    tails = (_STUDENT_DEGREES + 1) / 2 * ops.log1p(pull * pull / _STUDENT_DEGREES)
    return ops.mean(log_sigma + tails)


@dataclass(frozen=True)
class Schedule:
    stage: str
    steps: int
    batch: int
    learning_rate: float


@dataclass(frozen=True)
class Fit:
    ensemble: GatedEnsemble
    parameters: list[Tensor]

    def predict(self, inputs: Floats) -> Floats:
        """(points, ..., inputs) -> (replicas, points, ..., heads)."""
        parts = np.array_split(inputs, 1 + len(inputs) // _PREDICTION_BATCH)
        outputs = [self.ensemble.outputs(self.parameters, tensors(part)) for part in parts]
        return np.concatenate(outputs, axis=1, dtype=np.float64)

    def kernels(self) -> list[Floats]:
        return [np.asarray(kernel) for kernel in self.ensemble.kernels(self.parameters)]


def fit(
    ensemble: GatedEnsemble,
    loss: Loss,
    inputs: Floats,
    targets: Floats,
    schedule: Schedule,
    rng: np.random.Generator,
    checkpoints: Path,
) -> Fit:
    gradient = ops.grad(lambda parameters, x, y: loss(ensemble.outputs(parameters, x), y))
    warm_up = min(_WARM_UP_STEPS, _WARM_UP_SHARE * schedule.steps)

    def take_steps(
        state: State, bases: Bases, x: Tensor, y: Tensor, rows: Tensor, done: Tensor
    ) -> tuple[State, Bases]:
        def take_step(index: Tensor, state: State) -> State:
            parameters, optimisers = state
            count = done + ops.cast(index + 1, "float32")
            remaining = ops.maximum(1 - (count - 1) / schedule.steps, 0)
            rate = schedule.learning_rate * ops.minimum(count / warm_up, 1) * remaining**2
            batch = (ops.take(column, rows[index], axis=0) for column in (x, y))
            slopes = gradient(parameters, *batch)
            moves = [soap.step(g, count) for soap, g in zip(optimisers, slopes, strict=True)]
            moved = [p + rate * step for p, (_, step) in zip(parameters, moves, strict=True)]
            return moved, [soap for soap, _ in moves]

        state = state[0], [soap.rebased(*pair) for soap, pair in zip(state[1], bases, strict=True)]
        parameters, optimisers = ops.fori_loop(0, _STEPS_PER_CALL, take_step, state)
        turns = [soap.turned() for soap in optimisers]
        return (parameters, [soap for soap, _ in turns]), [vectors for _, vectors in turns]

    advance = compiled(take_steps)
    parameters, x, y = tensors([ensemble.starting_parameters(rng), inputs, targets])
    state = parameters, [Soap.start(matrices) for matrices in parameters]
    vectors = [[soap.left, soap.right] for soap in state[1]]
    starts = range(0, schedule.steps, _STEPS_PER_CALL)
    checkpoint = Checkpoint(checkpoints / f"{schedule.stage}.safetensors")
    done, (state, vectors) = checkpoint.restore((state, vectors))
    with progress_bar(schedule.stage, len(starts) * _STEPS_PER_CALL - done, "steps") as bar:
        for start in starts:
            rows = rng.integers(len(inputs), size=(_STEPS_PER_CALL, schedule.batch), dtype=np.int32)
            if start < done:  # the random numbers have to catch up
                continue
            bases = tree.map_structure(orthonormal, vectors)
            state, vectors = advance(state, bases, x, y, rows, np.array(start, np.float32))
            checkpoint.offer(start + _STEPS_PER_CALL, (state, vectors), start == starts[-1])
            bar.update(_STEPS_PER_CALL)
    if not all(np.isfinite(matrices).all() for matrices in state[0]):
        raise AmpnnError("training diverged: lower the learning rate")
    return Fit(ensemble, state[0])
