"""Where the built libraries are, and what Sherpa, Rivet and LHAPDF need to find them."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ampnn import _core
from ampnn._core import AmpnnError

ROOT = Path(_core.__file__).parent
INCLUDE_FOLDER = ROOT / "include"
LIBRARY_FOLDER = ROOT / "lib"
CMAKE_FOLDER = LIBRARY_FOLDER / "cmake" / "ampnn"
RIVET_FOLDER = ROOT / "rivet"
EXAMPLE_FOLDER = ROOT / "examples"
SOURCE_FOLDER = ROOT / "source"
OLP_LIBRARY = LIBRARY_FOLDER / "libampnn_olp.so"


@dataclass(frozen=True)
class Host:
    """A program that loads one of ampnn's plugins."""

    program: str
    series: str
    package: str
    plugin: Path

    def ask(self, item: str) -> str:
        output = subprocess.check_output([f"{self.program}-config", f"--{item}"])
        return os.fsdecode(output.strip())

    def version(self) -> str:
        """Raises AmpnnError unless a supported one is on PATH."""
        advice = f"install conda-forge's {self.package}, or put your own on PATH"
        for name in (self.program, f"{self.program}-config"):
            if shutil.which(name) is None:
                raise AmpnnError(f"{name} is not on PATH: {advice}")
        version = self.ask("version")
        if not version.startswith(f"{self.series}."):
            raise AmpnnError(
                f"{self.program} {version} is not of the {self.series} series: {advice}"
            )
        return version

    def require(self) -> str:
        """Returns its version, if the plugin was built for that one and for this ampnn."""
        version, stamp = self.version(), self.plugin.with_suffix(".built-for")
        if not stamp.exists() or stamp.read_text().split() != [_core.VERSION, version]:
            raise AmpnnError(f"no plugin is built for {self.program} {version}: run `ampnn build`")
        return version


SHERPA = Host("Sherpa", "2.2", "sherpa=2.2.16", LIBRARY_FOLDER / "libSherpaNNProvider.so")
RIVET = Host("rivet", "4", "rivet=4.1", RIVET_FOLDER / "RivetAmpnn.so")


def pdf_folders() -> list[Path]:
    """Sherpa's data folder, which holds the default PDF set."""
    return [Path(SHERPA.ask("datadir"))] if shutil.which("Sherpa-config") else []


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
