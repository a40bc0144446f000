"""Surrogates and exact providers, behind one call signature."""

import json
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Flags, Floats

if TYPE_CHECKING:
    from ampnn.external.settings import Exact

MAX_THREADS = 1024


@dataclass(slots=True)
class Result:
    """Arrays with one entry a point."""

    value: Floats
    """|M|^2, averaged over initial spins and colours, with the symmetry factor and couplings.

    For a virtual correction, the finite part over the Born, with alpha_s / 2 pi.
    """
    error: Floats
    """One absolute sigma."""
    in_domain: Flags
    """False outside a model's training domain, and where an exact value is unstable."""
    single_pole: Floats | None = None
    """Of a virtual correction, normalised like its value."""
    double_pole: Floats | None = None
    born: Floats | None = None
    """|M|^2 at tree level, from the exact provider of a virtual correction."""


class Provider:
    """A source of matrix elements for one process. Calls are safe from several threads."""

    def __init__(self, core: _core.Provider) -> None:
        self.core = core
        self.process = str(core.process)
        self.description = core.description
        self.loop_content = core.loop_content

    def __call__(
        self,
        momenta: ArrayLike,
        mu: ArrayLike = _core.DEFAULT_MU,
        alpha_s: ArrayLike = _core.DEFAULT_ALPHA_S,
        alpha: ArrayLike = _core.DEFAULT_ALPHA,
        threads: int = 1,
    ) -> Result:
        """Evaluate momenta of shape (..., legs, 4), given as (E, px, py, pz) in GeV.

        `mu` (in GeV), `alpha_s` and `alpha` are numbers, or arrays that broadcast to the points.
        `threads` share out the points, and do not change the result.
        """
        if not 1 <= threads <= MAX_THREADS:
            raise AmpnnError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
        points = _real(momenta)
        arrays = self.core.evaluate(
            points,
            _per_point("mu", mu, points),
            _per_point("alpha_s", alpha_s, points),
            _per_point("alpha", alpha, points),
            threads,
        )
        return Result(*arrays)

    def __repr__(self) -> str:
        return f"<ampnn {self.description.name}: {self.process}>"


class Model(Provider):
    """A trained surrogate."""

    def __init__(self, core: _core.Surrogate) -> None:
        super().__init__(core)
        self.metadata: dict[str, Any] = json.loads(core.metadata)

    def replica_ratios(self, momenta: ArrayLike, mu: ArrayLike = _core.DEFAULT_MU) -> Floats:
        """Each replica's value over the model's, with the shape (..., replicas).

        Reweight a sum over points by each of them, and the root mean square of its shifts is the
        band of that sum.
        """
        points = _real(momenta)
        ratios = self.core.replica_ratios(points, _per_point("mu", mu, points))
        return ratios.reshape(*points.shape[:-2], self.description.replicas)


def _real(momenta: ArrayLike) -> Floats:
    points = np.asarray(momenta)
    if points.dtype.kind not in "fiu":
        raise AmpnnError(f"momenta must be real numbers, not {points.dtype}")
    return points


def _per_point(name: str, values: ArrayLike, momenta: Floats) -> float | Floats:
    if isinstance(values, float):
        return values
    shape = momenta.shape[:-2]
    try:
        array = np.asarray(values, dtype=np.float64)
        return float(array) if array.ndim == 0 else np.broadcast_to(array, shape).ravel()
    except ValueError:
        raise AmpnnError(f"{name} must be a number, or an array of shape {shape}") from None


def load(
    name_or_path: str | os.PathLike[str], process: str | None = None, engine: str = "eigen"
) -> Model:
    """Load a shipped model or a model file.

    `process` checks what it was trained for, and sets the order of its outgoing legs. `engine` is
    "eigen", "onnx" for ONNX Runtime, or "cuda" for that on a GPU.
    """
    legs = None if process is None else _core.Process(process)
    return Model(_core.Surrogate(os.fspath(name_or_path), legs, engine))


def exact(process: str, provider: "str | Exact | None" = None) -> Provider:
    """The exact amplitude of a process such as "g g -> a a g" or "21 21 -> 25 21 [mt=172.5]".

    `provider` is a kind such as "madloop", a kind with its path, as in "njet:libnjet2.so", or a
    YAML file with an `exact` section. The default is the built-in amplitude, or else MadLoop.
    """
    legs = _core.Process(process)
    if provider is None and _core.is_diphoton(legs):
        return Provider(_core.exact(legs))
    from ampnn.external.settings import Exact, parse_choice

    settings = parse_choice(provider) if isinstance(provider, str) else provider or Exact()
    if settings.for_process(process).provider == "builtin":
        return Provider(_core.exact(legs))
    return Provider(_core.external(legs, settings.model_dump_json()))


def envelope(process: str, momenta: Floats) -> Floats:
    """The soft and collinear poles that the `precise` method divides out, at unit couplings."""
    return Provider(_core.envelope(_core.Process(process)))(momenta, alpha_s=1.0, alpha=1.0).value


def coupling_factor(
    process: str, alpha_s: float = _core.DEFAULT_ALPHA_S, alpha: float = _core.DEFAULT_ALPHA
) -> float:
    """The overall couplings in |M|^2."""
    return _core.coupling_factor(_core.Process(process), alpha_s, alpha)
