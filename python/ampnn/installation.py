"""Where the built libraries are, and what Sherpa, Rivet and LHAPDF need to find them."""

import os
import shutil
import subprocess
from pathlib import Path

from ampnn import _core
from ampnn._core import AmpnnError

_ROOT = Path(_core.__file__).parent
INCLUDE_FOLDER = _ROOT / "include"
LIBRARY_FOLDER = _ROOT / "lib"
RIVET_FOLDER = _ROOT / "rivet"
OLP_LIBRARY = LIBRARY_FOLDER / "libampnn_olp.so"


def require_sherpa() -> None:
    _require("Sherpa", LIBRARY_FOLDER / "libSherpaNNProvider.so", "sherpa=2.2.16")


def require_rivet() -> None:
    _require("rivet", RIVET_FOLDER / "RivetAmpnn.so", "rivet=4.1")


def _require(program: str, plugin: Path, package: str) -> None:
    if shutil.which(program) is None:
        raise AmpnnError(f"{program} is not on PATH: install conda-forge's {package}")
    if not plugin.exists():
        raise AmpnnError(f"ampnn was built without {program}: reinstall it with {program} on PATH")


def pdf_folders() -> list[Path]:
    """Sherpa's data folder, which holds the default PDF set."""
    if shutil.which("Sherpa-config") is None:
        return []
    return [Path(os.fsdecode(subprocess.check_output(["Sherpa-config", "--datadir"]).strip()))]


def search_paths() -> dict[str, list[Path]]:
    """The folders to append to each of these environment variables."""
    return {
        "LD_LIBRARY_PATH": [LIBRARY_FOLDER],
        "RIVET_ANALYSIS_PATH": [RIVET_FOLDER],
        "RIVET_DATA_PATH": [RIVET_FOLDER],
        "LHAPDF_DATA_PATH": pdf_folders(),
    }


def environment() -> dict[str, str]:
    """This process's environment, with the search paths added."""
    variables = dict(os.environ)
    for name, folders in search_paths().items():
        variables[name] = os.pathsep.join(filter(None, [variables.get(name), *map(str, folders)]))
    return variables
