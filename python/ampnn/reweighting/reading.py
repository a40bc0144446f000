"""An event file as a stream of events, each of them text."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from ampnn._core import AmpnnError
from ampnn.reweighting.formats import Format, format_of

_BLOCK_BYTES = 1 << 20
MAX_EVENT_BYTES = 64 << 20
_GZIP_MAGIC = b"\x1f\x8b"


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        try:
            while block := source.read(_BLOCK_BYTES):
                yield block
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise AmpnnError(f"it is truncated or corrupt ({error})") from None


def _pieces(path: Path, kind: type[Format]) -> Iterator[bytes]:
    """The header, each event, and then the footer."""
    rest = b""
    for block in _blocks(path):
        text, start = rest + block, 0
        for match in kind.event_start.finditer(text):
            yield text[start : match.start() + 1]
            start = match.start() + 1
        rest = text[start:]
        if len(rest) > MAX_EVENT_BYTES:
            raise AmpnnError(f"an event or the header is over {MAX_EVENT_BYTES >> 20} MiB long")
    last, closing, after = rest.partition(kind.closing)
    if not closing:
        raise AmpnnError(f"it is truncated: {kind.closing.decode()} is missing at its end")
    yield last
    yield closing + after


class EventFile:
    """Opening it reads it once, so that a damaged one is refused before any work is done."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._kind = format_of(next(_blocks(path), b""))
        pieces = _pieces(path, self._kind)
        self.header, first = next(pieces), next(pieces)
        if first.startswith(self._kind.closing):
            raise AmpnnError("it has no events")
        self.format = self._kind(self.header, first)
        self.size, self.footer = 0, first
        for piece in pieces:
            if self._kind.closing in self.footer:
                raise AmpnnError("it joins several files; reweight each of them on its own")
            self.size, self.footer = self.size + 1, piece

    def chunks(self, events: int) -> Iterator[list[bytes]]:
        """Of at most this many events, and about one block of text."""
        pieces = _pieces(self._path, self._kind)
        next(pieces)
        chunk, length = [], 0
        for index in range(self.size):
            chunk.append(next(pieces))
            length += len(chunk[-1])
            if len(chunk) == events or length > _BLOCK_BYTES or index == self.size - 1:
                yield chunk
                chunk, length = [], 0
