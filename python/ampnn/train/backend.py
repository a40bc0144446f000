"""Keras, on TensorFlow or, with KERAS_BACKEND=jax, on JAX. Importing this module starts it."""

import importlib.util
import os
from collections.abc import Callable
from typing import Any

from ampnn._core import AmpnnError

if os.environ.get("KERAS_BACKEND") != "jax":
    os.environ["KERAS_BACKEND"] = "tensorflow"
for _package in ("keras", os.environ["KERAS_BACKEND"], "threadpoolctl"):
    if importlib.util.find_spec(_package) is None:
        raise AmpnnError(f"training needs {_package}: install it, or ampnn's [train] extra")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# XLA splits its sums between its threads, so their number must not follow that of the cores.
os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["PJRT_NPROC"] = "2"
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import keras  # noqa: E402
from keras import ops, tree  # noqa: E402
from threadpoolctl import threadpool_limits  # noqa: E402

__all__ = ["Tensor", "compiled", "keras", "ops", "tensors", "threadpool_limits", "tree"]

type Tensor = Any


def compiled(function: Callable[..., Any]) -> Any:
    """Through XLA, in full single precision: a GPU would round products to ten bits."""
    if keras.backend.backend() == "jax":
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
        return jax.jit(function)
    import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(False)
    return tf.function(function, jit_compile=True)


def tensors(arrays: Any) -> Any:
    """Nested arrays, in single precision on the device."""
    return tree.map_structure(lambda array: ops.convert_to_tensor(array, "float32"), arrays)
