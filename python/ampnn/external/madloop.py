"""MadLoop's code for a process: generated, built into a BLHA library, and cached."""

import math
import os
import re
import shutil
import tempfile
from pathlib import Path

from ampnn import _core
from ampnn._core import AmpnnError, Process
from ampnn.external.cache import cache_entry, make_file
from ampnn.external.library import Setup
from ampnn.external.settings import Exact, find_madgraph
from ampnn.files import new_folder
from ampnn.progress import say

_ADAPTER = Path(__file__).with_name("madloop_olp.f")
_LIBRARY = "libmadloop.so"
_RESOURCES = "MadLoop5_resources"
_MAKE_RULE = f"""include makefile
{_LIBRARY}: {_ADAPTER.stem}.o $(PROCESS) $(LIBS)
\t$(FC) -shared -o $@ $(filter %.o,$^) $(LINKLIBS)
"""
# Those of a conda environment would replace MadGraph's own.
_UNSET = re.compile(r"PYTHON.*|(F|C|CXX|LD)FLAGS|FC|MAKEFLAGS")


def _script(process: Process, conda_prefix: Path | None) -> str:
    """Holds nothing from the user but PDG codes."""
    lines = ["set auto_update 0"]
    # Otherwise MadGraph would try to download both.
    if conda_prefix is not None and (conda_prefix / "lib" / "libcollier.a").exists():
        lines += ["set ninja None", f"set collier {conda_prefix / 'lib'}"]
    veto = "" if "mt" in process.constants else " / t"
    mode = "sqrvirt" if process.is_loop_induced else "virt"
    legs = process.legs_str.replace("->", ">")
    lines += ["import model loop_sm-no_b_mass", f"generate {legs}{veto} [{mode}=QCD]"]
    return "\n".join([*lines, "output standalone code", ""])


def _card_values(process: Process) -> dict[str, float]:
    """By the names in the card's comments. It derives the W mass from the Fermi constant."""
    constants = process.constants
    values = {"aEWM1": 1 / _core.DEFAULT_ALPHA, "aS": _core.DEFAULT_ALPHA_S, "MTA": 0, "ymtau": 0}
    values |= dict.fromkeys(["WT", "WZ", "WW", "WH"], 0)
    values |= {name.upper(): value for name, value in constants.items() if name != "mw"}
    if "mt" in constants:
        values["ymt"] = constants["mt"]
    if "mw" in constants:
        mw, mz = constants["mw"], constants["mz"]
        values["Gf"] = math.pi * _core.DEFAULT_ALPHA / (math.sqrt(2) * mw**2 * (1 - (mw / mz) ** 2))
    return values


def _replace(path: Path, pattern: str, replacement: str) -> None:
    text, count = re.subn(pattern, replacement, path.read_text("utf-8"))
    if count != 1:
        raise AmpnnError(f"this MadGraph's {path.name} has no line that matches '{pattern}'")
    path.write_text(text, "utf-8")


def _build(program: Path, script: str, process: Process, search: list[Path], target: Path) -> None:
    environment = {key: value for key, value in os.environ.items() if not _UNSET.fullmatch(key)}
    environment["PATH"] = os.pathsep.join([*map(str, search), os.environ["PATH"]])
    # Its makefiles cannot take a path with spaces, which the cache's may have.
    with tempfile.TemporaryDirectory(prefix="ampnn-madloop-") as scratch:
        (Path(scratch) / "script").write_text(script, "utf-8")
        sources = Path(scratch, "code", "SubProcesses")
        make_file(sources / _RESOURCES, [str(program), "script"], Path(scratch), environment)
        (folder,) = sources.glob("P*_*")
        resources = (folder / _RESOURCES).resolve()
        # It reads only twenty characters of a number.
        for name, value in _card_values(process).items():
            _replace(resources / "param_card.dat", rf"\S+ # {name}\b", f"{value:.13e} # {name}")
        shutil.copy(_ADAPTER, folder)
        (folder / "ampnn.mk").write_text(_MAKE_RULE)
        links = re.findall(
            r"-L(/\S+)", (sources / "MadLoop_makefile_definitions").read_text("utf-8")
        )
        flags = ["GLOBAL_FLAG=-O1", "LDFLAGS=" + " ".join(f"-Wl,-rpath,{link}" for link in links)]
        for name in ("check", _LIBRARY):
            make_file(folder / name, ["make", "-f", "ampnn.mk", name, *flags], folder, environment)
        # Its test program sets up the helicity filter, so that no later point depends on another.
        make_file(folder / "result.dat", ["./check"], folder, environment)
        _replace(resources / "MadLoopParams.dat", r"(#WriteOutFilters\s+)\S+", r"\1.false.")
        shutil.copytree(resources, target, dirs_exist_ok=True)
        shutil.copy(folder / _LIBRARY, target)


def _version(program: Path) -> str:
    """Unknown if the program is a user's script that calls MadGraph."""
    file = program.parents[1] / "VERSION"
    stated = re.search(r"version\s*=\s*(\S+)", file.read_text("utf-8")) if file.exists() else None
    return stated[1] if stated else ""


def prepare(settings: Exact, process: Process) -> Setup:
    found = find_madgraph(settings.path)
    if found is None:
        raise AmpnnError(
            f"{process.names_str} needs MadGraph, but {settings.path or 'mg5_aMC'} was not found: "
            "put it on PATH, or give it with AMPNN_MADGRAPH or the card key exact.path"
        )
    program = Path(found).resolve()
    version = _version(program)
    prefix = next((f for f in program.parents[:3] if (f / "conda-meta").is_dir()), None)
    script = _script(process, prefix)
    with cache_entry(
        "madloop", str(program), version, script, str(process), _ADAPTER.read_text()
    ) as folder:
        if not folder.exists():
            say(f"building MadLoop's code for {process.names_str} in {folder}")
            with new_folder(folder) as partial:
                _build(program, script, process, [prefix / "bin"] if prefix else [], partial)
    library = str(folder / _LIBRARY)
    return Setup("MadLoop", library, folder, "", lambda: 1, str(process), version=version)
