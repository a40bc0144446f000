"""Reweighting an event file, in chunks on all cores.

Workers decide each chunk's corrections. The main process sums them in order, which gives every
event its running cross section. Workers then rewrite and compress the chunks.
"""

import functools
import gzip
import math
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.external.settings import Exact
from ampnn.files import new_file
from ampnn.progress import progress_bar
from ampnn.providers import Model, exact, load
from ampnn.reweighting.formats import Format, Update, number
from ampnn.reweighting.reading import EventFile
from ampnn.reweighting.tally import Running, Tally
from ampnn.reweighting.weights import Columns, Outcomes
from ampnn.workers import available_cores, process_pool, stream

_CHUNKS_PER_WORKER = 16


@dataclass(frozen=True)
class Settings:
    policy: str
    models: tuple[str, ...]
    exact: Exact
    audit: bool


class _Decision(NamedTuple):
    table: Floats
    """Each event's weights."""
    outcomes: Outcomes
    notes: set[str]


def _find_model(settings: Settings, checksum: str, process: _core.Process) -> Model:
    names = list(settings.models)
    if _core.is_diphoton(process):
        names.append(_core.shipped_model(process))
    for name in names:
        if load(name).description.identity == checksum:
            return load(name, process.legs_str)
    raise AmpnnError(
        f"its events come from the model with the checksum {checksum}, for {process.legs_str}: "
        "give that model's file with --model"
    )


@functools.cache
def _corrector(settings: Settings) -> tuple[_core.Corrector, set[str]]:
    """One for each worker, and the notes on the providers that it has opened so far."""
    notes = set()

    def open_providers(checksum: str, codes: list[int]) -> tuple[_core.Provider, _core.Provider]:
        legs = " ".join(map(str, [*codes[:2], "->", *codes[2:]]))
        model = _find_model(settings, checksum, _core.Process(legs))
        reference = exact(model.process, settings.exact)
        notes.add(
            f"{model.process} from {model.description.name}; loop content: {model.loop_content}"
        )
        if reference.description.note:
            notes.add(reference.description.note)
        return model.core, reference.core

    return _core.Corrector(_core.Policy(settings.policy), open_providers), notes


def _table(kind: Format, events: list[bytes]) -> Floats:
    rows = [kind.weights(event) for event in events]
    if any(len(row) != len(kind.names) for row in rows):
        raise AmpnnError(f"an event does not have the first one's {len(kind.names)} weights")
    try:
        return np.array([list(map(float, row)) for row in rows])
    except ValueError as error:
        raise AmpnnError(f"a weight is damaged ({error})") from None


def _decide(settings: Settings, kind: Format, columns: Columns, events: list[bytes]) -> _Decision:
    table = _table(kind, events)
    if table[:, columns.is_corrected].any():
        raise AmpnnError("its events were already corrected, and must not be corrected twice")
    corrector, notes = _corrector(settings)
    return _Decision(table, corrector(table[:, columns.record]), notes)


def _pack(text: bytes, compress: bool, level: int = 1) -> bytes:
    """Gzip members can simply follow each other."""
    return gzip.compress(text, level, mtime=0) if compress else text


def _rewrite(
    kind: Format, columns: Columns, compress: bool, chunk: tuple[list[bytes], _Decision, Running]
) -> bytes:
    events, (table, outcomes, _), running = chunk
    factors = columns.factors(outcomes)
    new = table * factors
    new[:, columns.trials] = running.trials
    new[:, columns.is_corrected] = 1
    is_changed = new != table
    texts = []
    for row in np.flatnonzero(outcomes["correction"]["thinning"]).tolist():
        weights = kind.weights(events[row])
        for column in np.flatnonzero(is_changed[row]).tolist():
            weights[column] = number(new[row, column])
        shift, error = running.shift[row], running.relative_error[row]
        update = Update(weights, factors[row, columns.weight], shift, error)
        texts.append(kind.rewritten(events[row], update))
    return _pack(b"".join(texts), compress)


def _write_events(
    source: EventFile,
    output: BinaryIO,
    compress: bool,
    settings: Settings,
    pool: Executor,
    jobs: int,
) -> Tally:
    kind, columns = source.format, Columns(source.format.names)
    tally = Tally(_core.Policy(settings.policy), settings.audit)
    chunks = source.chunks(math.ceil(source.size / (_CHUNKS_PER_WORKER * jobs)))

    def decided() -> Iterator[tuple[list[bytes], _Decision, Running]]:
        decide = functools.partial(_decide, settings, kind, columns)
        for events, decision in stream(pool, decide, chunks, 2 * jobs):
            weight, trials = decision.table[:, [columns.weight, columns.trials]].T
            tally.notes |= decision.notes
            yield events, decision, tally.add(decision.outcomes, weight, trials)
            bar.update(len(events))

    def header() -> bytes:
        text = kind.header(source.header, tally.cross_sections()[1], tally.largest_weight)
        return _pack(text, compress, level=0)  # so that its length is fixed

    output.write(header())
    with progress_bar("reweight", source.size, "events") as bar:
        rewrite = functools.partial(_rewrite, kind, columns, compress)
        for _, text in stream(pool, rewrite, decided(), 2 * jobs):
            output.write(text)
    output.write(_pack(source.footer, compress))
    output.seek(0)
    output.write(header())
    return tally


def reweight_file(source: Path, target: Path, settings: Settings, jobs: int | None = None) -> Tally:
    """The target appears only if all goes well. The source is only read."""
    if _core.Policy(settings.policy).name == "off":
        raise AmpnnError("the policy 'off' would change nothing")
    if target.exists():
        raise AmpnnError(f"'{target}' already exists: choose another name, or remove it")
    for name in settings.models:
        load(name)
    jobs = jobs or available_cores()
    try:
        events = EventFile(source)
        with (
            new_file(target) as partial,
            partial.open("wb") as output,
            process_pool(jobs) as pool,
        ):
            return _write_events(
                events, output, target.suffix.lower() == ".gz", settings, pool, jobs
            )
    except AmpnnError as error:
        raise AmpnnError(f"cannot reweight '{source}': {error}") from None
