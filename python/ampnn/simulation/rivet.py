"""Rivet's analysis of event files."""

import tempfile
from pathlib import Path

from ampnn._core import AmpnnError
from ampnn.card import AnyCard, LeptonCard
from ampnn.files import require_last_line
from ampnn.simulation.programs import run_program

# Sherpa's bookkeeping, which Rivet would take for variations.
_NOT_VARIATIONS = "MEWeight,WeightNormalisation,NTrials"
_LAST_LINE = b"END YODA_"


def _own_analysis(card: AnyCard) -> str:
    """With the card's cuts as its options."""
    if isinstance(card, LeptonCard):
        return f"AMPNN_EE_JETS:JETS={card.jets}:JET_Y={card.cuts.jet_y}"
    options = {"jets": card.jets, **card.cuts.model_dump()}
    name = "AMPNN_DIPHOTON"
    if card.bosons or card.photons != 2:
        name, options["photons"] = "AMPNN_BOSONS", card.photons
    return name + "".join(f":{key.upper()}={value}" for key, value in options.items())


def analyses(card: AnyCard, hadronic: float | None = None) -> list[str]:
    """Ours, and then the card's own. Jet rates need the hadronic cross section in pb."""
    normalisation = "" if hadronic is None else f":HADRONIC_PB={hadronic:.7g}"
    return [_own_analysis(card) + normalisation, *card.generation.analyses]


def has_cuts_of(card: AnyCard, path: str) -> bool:
    """Whether a histogram is from our analysis with the card's cuts. Rivet reorders options."""
    parts = {part for part in path.split("/")[1].split(":") if not part.startswith("HADRONIC_PB")}
    return parts == set(_own_analysis(card).split(":"))


def check_analyses(card: AnyCard) -> None:
    """Rivet itself only warns of an unknown analysis, after the events have been made."""
    if not card.generation.analyses:
        return
    known: set[str] = set()
    with tempfile.TemporaryDirectory() as scratch:
        command = ["rivet", "--list-analyses"]
        run_program(command, Path(scratch), Path(scratch, "log"), lambda s: known.update(s.split()))
    for name in card.generation.analyses:
        if name.split(":")[0] not in known:
            raise AmpnnError(f"Rivet has no analysis called {name}")


def analyse(
    card: AnyCard, events: Path, histograms: Path, log: Path, hadronic: float | None = None
) -> None:
    # Parton-level events have gluons for beams.
    beams = [] if card.generation.shower else ["--ignore-beams"]
    command = [
        "rivet",
        *beams,
        *(f"--analysis={name}" for name in analyses(card, hadronic)),
        f"--weight-unmatch={_NOT_VARIATIONS}",
        f"--histo-file={histograms.resolve()}",
        events.name,
    ]
    run_program(command, events.parent, log)
    require_last_line(histograms, _LAST_LINE)


def merge(parts: list[Path], histograms: Path, log: Path) -> None:
    """Combine runs of one process. All files lie in one folder."""
    names = [part.name for part in parts]
    command = ["rivet-merge", "--equiv", "--ignore-beams", "-o", histograms.name, *names]
    run_program(command, histograms.parent, log)
    require_last_line(histograms, _LAST_LINE)
