from enum import Enum

from numpy.typing import ArrayLike

from ampnn.arrays import Flags, Floats

VERSION: str
MODEL_FORMAT_VERSION: int
DEFAULT_MU: float
DEFAULT_ALPHA_S: float
DEFAULT_ALPHA: float
EXACT_LIGHT_FLAVOURS: int

class AmpnnError(ValueError): ...

class Process:
    codes: list[int]
    legs: int
    alpha_s_power: int
    alpha_power: int
    def __init__(self, text: str, /) -> None: ...
    def is_equivalent(self, other: Process, /) -> bool: ...

class Description:
    name: str
    identity: str
    light_flavours: int
    engine: str
    loop_content: str

class Provider:
    process: Process
    description: Description
    def evaluate(
        self, momenta: Floats, mu: ArrayLike, alpha_s: ArrayLike, alpha: ArrayLike, /
    ) -> tuple[Floats, Floats, Flags]: ...

class Surrogate(Provider):
    metadata: str
    def __init__(self, name_or_path: str, process: Process | None, /) -> None: ...

class Cuts:
    def __init__(self, **values: float) -> None: ...
    def accept(self, process: Process, momenta: Floats, /) -> Flags: ...

class Mapping(Enum):
    FLAT = 0
    COLLIDER = 1

class PhaseSpace:
    dimensions: int
    def __init__(
        self, process: Process, energy: float, cuts: Cuts, mapping: Mapping, /
    ) -> None: ...
    def generate(self, random: Floats, /) -> tuple[Floats, Floats]: ...

def exact(process: Process, /) -> Provider: ...
def envelope(process: Process, /) -> Provider: ...
def has_exact(process: Process, /) -> bool: ...
def shipped_model(process: Process, /) -> str: ...
def is_shipped(name: str, /) -> bool: ...
def instruction_sets() -> list[str]: ...
def features(process: Process, momenta: Floats, /) -> tuple[Floats, int]: ...
def check_momenta(process: Process, momenta: Floats, /) -> None: ...
def checksum(data: bytes, /) -> str: ...
