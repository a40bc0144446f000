"""The optimisation loop."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ampnn.arrays import Floats
from ampnn.card import Training
from ampnn.progress import progress_bar
from ampnn.train.network import build_ensemble
from ampnn.train.soap import Soap

# Steps compiled into one call, since the overhead of a call exceeds the work of a step. SOAP's
# bases are refreshed between calls.
_STEPS_PER_CALL = 20
_WARM_UP_STEPS = 200
# The loss is quadratic below this residual and linear above, so that a bad label has little pull.
_HUBER_DELTA = 1e-4


def fit(
    inputs: Floats, targets: Floats, settings: Training, rng: np.random.Generator
) -> keras.Model:
    """Fit an ensemble to standardised data. Replicas differ in their starting weights."""
    ensemble = build_ensemble(
        inputs.shape[1], settings.layers, settings.shared_layers, settings.replicas, rng
    )
    variables = ensemble.trainable_variables
    optimiser = Soap(settings.learning_rate)
    optimiser.build(variables)

    def take_steps(x: Any, y: Any, rate: Any) -> None:
        optimiser.learning_rate = rate
        for step in tf.range(_STEPS_PER_CALL):
            with tf.GradientTape() as tape:
                residual = ensemble(x[step][None])[..., 0] - y[step]
                loss = tf.reduce_mean(tf.sqrt(residual**2 + _HUBER_DELTA**2))
            optimiser.apply(tape.gradient(loss, variables), variables)

    compiled_steps = tf.function(take_steps, jit_compile=True)
    refresh = tf.function(optimiser.refresh)
    x, y = inputs.astype(np.float32), targets.astype(np.float32)
    starts = range(0, settings.steps, _STEPS_PER_CALL)
    with progress_bar("train", len(starts) * _STEPS_PER_CALL, "steps") as bar:
        for start in starts:
            rows = rng.integers(len(x), size=(_STEPS_PER_CALL, settings.batch))
            warmth = min(1, (start + _STEPS_PER_CALL) / _WARM_UP_STEPS)
            rate = settings.learning_rate * warmth * (1 - start / settings.steps)
            compiled_steps(x[rows], y[rows], np.float32(rate))
            refresh()
            bar.update(_STEPS_PER_CALL)
    return ensemble
