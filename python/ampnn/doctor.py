"""What this installation can do. Each check tries the part that it reports on."""

import importlib
import importlib.metadata
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ampnn import _core, installation
from ampnn._core import AmpnnError
from ampnn.card.common import DEFAULT_PDF
from ampnn.external.settings import find_madgraph
from ampnn.histograms import yoda_module
from ampnn.providers import exact, load
from ampnn.sampling import load_pdf


@dataclass(frozen=True)
class Finding:
    part: str
    purpose: str
    is_found: bool
    detail: str

    def __str__(self) -> str:
        if self.is_found:
            return f"found    {self.part:<14}{self.detail}"
        return f"MISSING  {self.part:<14}for {self.purpose}\n{'':23}{self.detail}"


def _models() -> str:
    names = _core.shipped_models()
    engine, *_ = (load(name).description.engine for name in names)
    return f"{_core.VERSION}, with {len(names)} models on {engine}, in {installation.ROOT}"


def _host(host: installation.Host) -> str:
    return f"{host.require()} with ampnn's plugin, at {shutil.which(host.program)}"


def _pdf() -> str:
    load_pdf(DEFAULT_PDF)
    return f"{importlib.import_module('lhapdf').version()}, with {DEFAULT_PDF}"


def _keras() -> str:
    from ampnn.train.backend import keras

    return f"{keras.__version__}, on {keras.backend.backend()}"


def _dask() -> str:
    importlib.import_module("ampnn.cluster")
    return importlib.metadata.version("distributed")


def _madgraph() -> str:
    if (program := find_madgraph()) is None:
        raise AmpnnError("install MadGraph5_aMC@NLO, and put mg5_aMC on PATH or in AMPNN_MADGRAPH")
    return program


_CHECKS: list[tuple[str, str, Callable[[], str]]] = [
    ("ampnn", "evaluating models", _models),
    ("COLLIER", "exact diphoton amplitudes", lambda: exact("g g -> a a").description.identity),
    ("ONNX Runtime", "the second engine", lambda: load("ee-3j", engine="onnx").description.engine),
    ("LHAPDF", "sampling and generating", _pdf),
    ("Keras", "training", _keras),
    ("Sherpa", "generating events", lambda: _host(installation.SHERPA)),
    ("Rivet", "analysing events", lambda: _host(installation.RIVET)),
    ("YODA", "reports of histograms", lambda: yoda_module().version()),
    ("Dask", "clusters", _dask),
    ("MadGraph", "exact amplitudes of other processes", _madgraph),
]


def findings() -> Iterator[Finding]:
    for part, purpose, check in _CHECKS:
        try:
            yield Finding(part, purpose, True, check())
        except (AmpnnError, ImportError, OSError) as fault:
            yield Finding(part, purpose, False, str(fault))
