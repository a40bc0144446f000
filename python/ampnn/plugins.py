"""Building the Sherpa plugin and the Rivet analyses again, for a user's own installations."""

import shutil
import tempfile
from pathlib import Path

from ampnn import installation
from ampnn._core import AmpnnError
from ampnn.files import claimed
from ampnn.progress import say
from ampnn.simulation.programs import run_program
from ampnn.workers import available_cores


def build_plugins() -> list[Path]:
    """They take the place of the package's own, once all of them have compiled."""
    hosts = []
    for host in (installation.SHERPA, installation.RIVET):
        try:
            say(f"building for {host.program} {host.version()}")
            hosts.append(host)
        except AmpnnError as reason:
            say(str(reason))
    if not hosts:
        raise AmpnnError("there is neither a Sherpa nor a Rivet to build for")
    if shutil.which("cmake") is None:
        raise AmpnnError("building needs CMake: pip install cmake")
    source, core = installation.SOURCE_FOLDER, installation.CMAKE_FOLDER
    steps = [
        ["-S", source, "-B", ".", f"-Dampnn_DIR={core}", "-DCMAKE_BUILD_TYPE=Release"],
        ["--build", ".", "--parallel", available_cores()],
        ["--install", ".", "--prefix", installation.ROOT],
    ]
    # The claim fails at once where the package cannot be written to.
    with claimed(installation.ROOT / "plugins"), tempfile.TemporaryDirectory() as scratch:
        for step in steps:
            run_program(["cmake", *map(str, step)], Path(scratch), Path(scratch, "log"))
    return [host.plugin for host in hosts]
