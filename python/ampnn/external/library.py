"""A started BLHA library, called through ctypes."""

import ctypes
import math
import os
from collections.abc import Callable
from ctypes import byref, c_double, c_int
from dataclasses import dataclass, field
from pathlib import Path

from ampnn._core import AmpnnError

# GoSam declares the longest result array.
_RESULT_SLOTS = 60
_FINITE = 2
_IGNORED = 2
# In units of the partonic energy. Such a top quark changes a finite amplitude by about 1e-6,
# and a heavier one makes it unstable.
_DECOUPLED_MASS = 4


@dataclass(frozen=True)
class Setup:
    """All that starting a provider takes, once its code is built and its order signed."""

    name: str
    library: str
    folder: Path
    """Its working directory."""
    contract: str
    """The file that OLP_Start reads."""
    label: Callable[[], int]
    """Is called after OLP_Start, where some providers sign the order."""
    identity: str
    slot: int = _FINITE
    """Of a loop-induced value, or of a virtual correction's finite part."""
    symmetrises: bool = True
    parameters: dict[str, float] = field(default_factory=dict)
    """The provider must not ignore any of these."""
    version: str = ""
    """Of a library that has no OLP_Info."""
    decouples_top: bool = False
    """For a provider that cannot leave the top quark out."""


class Library:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        try:
            self._olp = ctypes.CDLL(setup.library, ctypes.RTLD_GLOBAL)
            self._evaluate = self._olp.OLP_EvalSubProcess2
            start, self._set_parameter = self._olp.OLP_Start, self._olp.OLP_SetParameter
        except OSError as error:
            raise AmpnnError(f"cannot load {setup.name}'s library: {error}") from None
        except AttributeError as error:
            raise AmpnnError(f"{setup.name}'s library does not speak BLHA 2: {error}") from None
        os.chdir(setup.folder)
        status = c_int(0)
        start(setup.contract.encode(), byref(status))
        self._label = c_int(setup.label())
        if status.value != 1:
            raise AmpnnError(f"{setup.name} did not start: OLP_Start gave {status.value}")
        for key, value in setup.parameters.items():
            self._set(key, value)
        if setup.decouples_top:
            self._set("mass(6)", 1000)  # fails now, if at all

    def _set(self, key: str, value: float) -> None:
        status = c_int(0)
        self._set_parameter(key.encode(), byref(c_double(value)), byref(c_double()), byref(status))
        # A provider that knows no such width has none.
        if status.value != 1 and (status.value, value) != (_IGNORED, 0):
            raise AmpnnError(f"{self._setup.name} does not accept the parameter {key} = {value:g}")

    def version(self) -> str:
        """As the library gives it, after its name."""
        if not hasattr(self._olp, "OLP_Info"):
            return f"{self._setup.name} {self._setup.version}".strip()
        name, version, message = (ctypes.create_string_buffer(1024) for _ in range(3))
        self._olp.OLP_Info(name, version, message)
        return " ".join((name.value + b" " + version.value).decode(errors="replace").split())

    def evaluate(self, mu: float, momenta: "ctypes.Array[c_double]") -> list[float]:
        """The double pole, the single pole, the finite part, the Born and the accuracy."""
        if self._setup.decouples_top:
            energy, *space = (momenta[i] + momenta[5 + i] for i in range(4))
            self._set("mass(6)", _DECOUPLED_MASS * math.sqrt(energy**2 - math.hypot(*space) ** 2))
        result, accuracy = (c_double * _RESULT_SLOTS)(), c_double(-1)
        self._evaluate(byref(self._label), momenta, byref(c_double(mu)), result, byref(accuracy))
        return [result[0], result[1], result[self._setup.slot], result[3], accuracy.value]
