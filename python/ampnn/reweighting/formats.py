"""Event file formats, as text. Only the numbers that a correction changes are ever rewritten."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from ampnn import _core
from ampnn._core import AmpnnError

WEIGHT, TRIALS = "Weight", "NTrials"


@dataclass(frozen=True, slots=True)
class Update:
    """What changes in one event."""

    weights: list[bytes]
    factor: float
    """On the nominal weight."""
    shift: float
    """The factor on the cross section of the events so far."""
    relative_error: float


def number(value: float) -> bytes:
    return b"%.15e" % value


def _search(pattern: re.Pattern[bytes], text: bytes, what: str) -> re.Match[bytes]:
    match = pattern.search(text)
    if match is None:
        raise AmpnnError(f"it has no {what}")
    return match


def _spliced(match: re.Match[bytes], group: int, new: bytes) -> bytes:
    return match.string[: match.start(group)] + new + match.string[match.end(group) :]


class Format(ABC):
    opening: ClassVar[bytes]
    """Is somewhere before the first event."""
    closing: ClassVar[bytes]
    event_start: ClassVar[re.Pattern[bytes]]
    """Its first character is the line break before an event."""

    names: list[str]
    """Of every event's weights."""

    @abstractmethod
    def __init__(self, header: bytes, first_event: bytes) -> None: ...

    @abstractmethod
    def weights(self, event: bytes) -> list[bytes]: ...

    @abstractmethod
    def rewritten(self, event: bytes, update: Update) -> bytes: ...

    def header(self, original: bytes, cross_section: tuple[float, float], largest: float) -> bytes:
        """Its length does not depend on the numbers."""
        return original


class HepMC2(Format):
    opening = b"HepMC::IO_GenEvent-START_EVENT_LISTING"
    closing = b"HepMC::IO_GenEvent-END_EVENT_LISTING"
    event_start = re.compile(rb"\nE ")
    # Eleven fields, the number of random states and those, the number of weights and those.
    _HEAD = re.compile(rb"^((?:\S+ +){11}(\d+) +)([^\r\n]*)")
    _NAMES = re.compile(rb"\nN \d+ ([^\r\n]*)")
    _CROSS_SECTION = re.compile(rb"\nC (\S+ \S+)")

    def __init__(self, header: bytes, first_event: bytes) -> None:
        line = self._NAMES.search(first_event)
        self._names_line = line[0] if line else b""
        self.names = re.findall('"([^"]*)"', self._names_line.decode(errors="replace"))

    def weights(self, event: bytes) -> list[bytes]:
        if self._names_line not in event:
            raise AmpnnError("its weights have other names than the first event's")
        head = _search(self._HEAD, event, "complete E line")
        return head[3].split()[int(head[2]) + 1 :]

    def rewritten(self, event: bytes, update: Update) -> bytes:
        head = _search(self._HEAD, event, "complete E line")
        kept = head[3].split(None, int(head[2]) + 1)[:-1]
        event = _spliced(head, 3, b" ".join(kept + update.weights))
        if line := self._CROSS_SECTION.search(event):
            event = _spliced(line, 1, _cross_section(line[1].split()[0], update))
        return event


def _cross_section(old: bytes, update: Update) -> bytes:
    value = float(old) * update.shift
    return b"%.15e %.15e" % (value, abs(value) * update.relative_error)


class HepMC3(Format):
    opening = b"HepMC::Asciiv3-START_EVENT_LISTING"
    closing = b"HepMC::Asciiv3-END_EVENT_LISTING"
    event_start = re.compile(rb"\nE ")
    _WEIGHTS = re.compile(rb"\nW ([^\r\n]*)")
    _CROSS_SECTION = re.compile(rb"\nA 0 GenCrossSection ([^\r\n]*)")

    def __init__(self, header: bytes, first_event: bytes) -> None:
        line = self._WEIGHTS.search(header)
        self.names = re.split(r"\\\||\s+", line[1].decode(errors="replace").strip()) if line else []

    def weights(self, event: bytes) -> list[bytes]:
        return _search(self._WEIGHTS, event, "weights")[1].split()

    def rewritten(self, event: bytes, update: Update) -> bytes:
        event = _spliced(_search(self._WEIGHTS, event, "weights"), 1, b" ".join(update.weights))
        if line := self._CROSS_SECTION.search(event):
            # A value and its error, two event counts, then such a pair for each further weight.
            fields = line[1].split()
            first, *others = (_cross_section(old, update) for old in fields[:1] + fields[4::2])
            event = _spliced(line, 1, b" ".join([first, *fields[2:4], *others]))
        return event


class Lhe(Format):
    """Its weights are taken to be XWGTUP, Sherpa's trials, and the numbers of ampnn's comment."""

    opening = b"<LesHouchesEvents"
    closing = b"</LesHouchesEvents>"
    event_start = re.compile(rb"\n[ \t]*<event[ >]")
    _WEIGHT = re.compile(rb"<event[^>]*>\s*\S+\s+\S+\s+(\S+)")
    _TRIALS = re.compile(rb"<event[^>]*\btrials=['\"]([^'\"]*)")
    _RECORD = re.compile(rb"\n#ampnn ([^\r\n]*)")
    _VARIATIONS = re.compile(rb"(<(?:wgt|weights)\b[^>]*>)([^<]*)")
    _PROCESS = re.compile(rb"<init[^>]*>\s*(?:\S+\s+){9}1\s+(\S+\s+\S+\s+\S+)")

    def __init__(self, header: bytes, first_event: bytes) -> None:
        record = self._RECORD.search(first_event)
        count = len(record[1].split()) if record else 0
        self.names = [WEIGHT, TRIALS, *_core.record_names(count)[:count]]

    def _matches(self, event: bytes) -> list[re.Match[bytes]]:
        return [
            _search(self._TRIALS, event, "number of trials"),
            _search(self._WEIGHT, event, "weight"),
            _search(self._RECORD, event, "ampnn record"),
        ]

    def weights(self, event: bytes) -> list[bytes]:
        trials, weight, record = self._matches(event)
        return [weight[1], trials[1], *record[1].split()]

    def rewritten(self, event: bytes, update: Update) -> bytes:
        weight, trials, *record = update.weights
        fields = [b"%d" % float(trials), weight, b" ".join(record)]
        for match, new in reversed([*zip(self._matches(event), fields, strict=True)]):
            event = event[: match.start(1)] + new + event[match.end(1) :]

        def scaled(tag: re.Match[bytes]) -> bytes:
            return tag[1] + b" ".join(number(float(x) * update.factor) for x in tag[2].split())

        return self._VARIATIONS.sub(scaled, event)

    def header(self, original: bytes, cross_section: tuple[float, float], largest: float) -> bytes:
        process = _search(self._PROCESS, original, "init block with one process, as Sherpa writes")
        return _spliced(process, 1, b"%18.10e %18.10e %18.10e" % (*cross_section, largest))


def format_of(header: bytes) -> type[Format]:
    for kind in (HepMC2, HepMC3, Lhe):
        if kind.opening in header:
            return kind
    raise AmpnnError("it is not a HepMC2, HepMC3 or LHE text file")
