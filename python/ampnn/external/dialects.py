"""What each BLHA provider expects of an order, and where it puts its results."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from ampnn import _core
from ampnn._core import AmpnnError, Process
from ampnn.external.cache import cache_entry, make_file
from ampnn.external.library import Setup
from ampnn.external.settings import Exact

_ORDER, _CONTRACT = "order.lh", "contract.lh"
_COMMON = ["CorrectionType QCD", "IRregularisation CDR"]


def _read_label(name: str, contract: Path) -> int:
    """Raises AmpnnError for the first line that the provider did not accept."""
    lines = contract.read_text("utf-8", "replace").splitlines() if contract.exists() else []
    label = None
    for line in lines:
        request, _, answer = (part.strip() for part in line.split("#")[0].partition("|"))
        match answer.lower().split():
            case ["1", number] if "->" in request and number.isdigit():
                label = int(number)
            case [] | ["ok", *_]:
                pass
            case _:
                raise AmpnnError(f"{name} rejected the order line '{request}': {answer}")
    if label is None:
        raise AmpnnError(f"{name} gave the ordered process no label")
    return label


def _blha2_order(process: Process) -> list[str]:
    return [
        "InterfaceVersion BLHA2",
        *_COMMON,
        f"CouplingPower QCD {process.alpha_s_power}",
        f"CouplingPower QED {process.alpha_power}",
        f"AmplitudeType {'LoopInduced' if process.is_loop_induced else 'Loop'}",
    ]


def _parameters(process: Process, alpha_s_key: str = "alphas") -> dict[str, float]:
    """Inner particles have no width, but those that the process states."""
    constants = process.blha_constants
    widths = {key.replace("mass", "width"): 0.0 for key in constants}
    couplings = {alpha_s_key: _core.DEFAULT_ALPHA_S, "alpha": _core.DEFAULT_ALPHA}
    return couplings | widths | constants


@dataclass(frozen=True)
class _Request:
    settings: Exact
    process: Process
    scratch: Path

    def order(self, lines: list[str]) -> str:
        return "\n".join([*lines, *self.settings.order, self.process.legs_str, ""])

    def identity(self, order: str) -> str:
        """A user's library may change with no new version, and then gives other labels."""
        library = Path(self.settings.path or "")
        code = library.read_bytes() if library.is_file() else b""
        return _core.checksum(f"{order} {self.process}".encode() + code)

    def signed_at_start(self, name: str, library: str, lines: list[str]) -> Setup:
        order = self.order([f"Extra AnswerFile {_CONTRACT}", *lines])
        (self.scratch / _ORDER).write_text(order, "utf-8")
        return Setup(
            name,
            library,
            self.scratch,
            _ORDER,
            lambda: _read_label(name, self.scratch / _CONTRACT),
            self.identity(order),
            slot=0 if self.process.is_loop_induced else 2,
            parameters=_parameters(self.process),
        )

    def sign(self, name: str, program: str, options: list[str], order: str, folder: Path) -> int:
        signer = shutil.which(self.settings.signer or program)
        if signer is None:
            raise AmpnnError(
                f"{name} needs {self.settings.signer or program} to sign its order: put it on "
                "PATH, or give it with the card key exact.signer"
            )
        (folder / _ORDER).write_text(order, "utf-8")
        make_file(folder / _CONTRACT, [signer, *options, "-o", _CONTRACT, _ORDER], folder)
        return _read_label(name, folder / _CONTRACT)


def _openloops(request: _Request) -> Setup:
    process = request.process
    library = request.settings.path or "libopenloops.so"
    lines = [*_blha2_order(process), "EWScheme alpha0", "Extra use_cms 0"]
    if process.is_loop_induced:  # it files these as lowest orders, not as corrections
        lines.remove("CorrectionType QCD")
    # It picks its process library by the masses, so they come before the process.
    lines += ["mass(5) 0", "yuk(5) 0"]
    if top := process.constants.get("mt"):
        lines += [f"mass(6) {top}", f"yuk(6) {top}"]
    if "/" in library:
        (request.scratch / "installation").symlink_to(Path(library).parents[1])
        lines.append("Extra OpenLoopsPath installation")
    setup = request.signed_at_start("OpenLoops", library, lines)
    return replace(setup, decouples_top="mt" not in process.constants)


def _njet(request: _Request) -> Setup:
    process, name = request.process, "NJet"
    if process.constants:
        raise AmpnnError(f"NJet has only massless loops, but {process} has a top loop")
    lines = [
        "AmplitudeType loopsq",
        *_COMMON,
        f"AlphasPower {process.alpha_s_power - 2}",  # as if there were a tree amplitude
        f"AlphaPower {process.alpha_power}",
        f"NJetNf {_core.EXACT_LIGHT_FLAVOURS}",
        "NJetReturnAccuracy 2",
    ]
    order = request.order(lines)
    label = request.sign(name, "njet.py", [], order, request.scratch)
    return Setup(
        name,
        request.settings.path or "libnjet2.so",
        request.scratch,
        _CONTRACT,
        lambda: label,
        request.identity(order),
        slot=4,
        symmetrises=False,  # as in its published diphoton values
        parameters=_parameters(process),
    )


def _gosam(request: _Request) -> Setup:
    """Signing an order generates the code of its library, which the user then builds."""
    process, name = request.process, "GoSam"
    lines = [*_blha2_order(process), "Model SMdiag", "EWScheme alphaMZ"]
    order = request.order([*lines, "MassiveParticles 6"])
    with cache_entry("gosam", order) as folder:
        library = Path(request.settings.path or folder / "lib" / "libgolem_olp.so")
        if (folder / _CONTRACT).exists() and library.exists():
            label = _read_label(name, folder / _CONTRACT)
        else:
            folder.mkdir(exist_ok=True)
            (folder / _CONTRACT).unlink(missing_ok=True)
            label = request.sign(name, "gosam.py", ["--olp", "--force"], order, folder)
    if not library.exists():
        raise AmpnnError(
            f"GoSam has generated its code in '{folder}'; build it there and install it as "
            f"'{library}', then run this again"
        )
    return Setup(
        name,
        str(library),
        folder,
        _CONTRACT,
        lambda: label,
        request.identity(order),
        parameters=_parameters(process, "alphaS"),
        decouples_top="mt" not in process.constants,
    )


def _plain(request: _Request) -> Setup:
    """The accord as it is written, which is how ampnn's own library speaks it."""
    library = request.settings.path
    if library is None:
        raise AmpnnError("the provider blha needs its library's path, as in blha:libolp.so")
    return request.signed_at_start("the BLHA provider", library, _blha2_order(request.process))


def prepare(settings: Exact, process: Process, scratch: Path) -> Setup:
    dialects = {"openloops": _openloops, "njet": _njet, "gosam": _gosam, "blha": _plain}
    return dialects[str(settings.provider)](_Request(settings, process, scratch))
