"""Reweighting an event file, in chunks.

Workers decide each chunk's corrections. The main process sums them in order, which gives every
event its running cross section. Workers then rewrite and compress the chunks.
The decisions hold all exact evaluations, and are kept for a run that has to be repeated.
"""

import functools
import gzip
import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.card import is_model_file
from ampnn.external.settings import Exact
from ampnn.files import key_of, new_file, require_new, resumable
from ampnn.progress import progress_bar
from ampnn.providers import Model, exact, load
from ampnn.reweighting.formats import Format, Update, number
from ampnn.reweighting.reading import EventFile
from ampnn.reweighting.tally import Running, Tally
from ampnn.reweighting.weights import Columns, Outcomes
from ampnn.workers import LOCAL, Pool, Workers

_LEAST_CHUNKS = 64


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


@functools.lru_cache(maxsize=1)
def _corrector(settings: Settings, run: Path) -> tuple[_core.Corrector, set[str]]:
    """One for each worker and run, and the notes on the providers that it has opened so far."""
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


def _decide(
    settings: Settings, kind: Format, columns: Columns, kept: Path, chunk: tuple[int, list[bytes]]
) -> _Decision:
    index, events = chunk
    table = _table(kind, events)
    if table[:, columns.is_corrected].any():
        raise AmpnnError("its events were already corrected, and must not be corrected twice")
    path = kept / f"outcomes-{index}.npz"
    if path.exists():
        with np.load(path) as saved:
            return _Decision(table, saved["outcomes"], set(saved["notes"].tolist()))
    corrector, notes = _corrector(settings, kept)
    decision = _Decision(table, corrector(table[:, columns.record]), notes.copy())
    with new_file(path) as partial:
        np.savez(partial, outcomes=decision.outcomes, notes=sorted(decision.notes))
    return decision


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
    pool: Pool,
    kept: Path,
) -> Tally:
    kind, columns = source.format, Columns(source.format.names)
    tally = Tally(_core.Policy(settings.policy), settings.audit)
    chunks = enumerate(source.chunks(math.ceil(source.size / _LEAST_CHUNKS)))

    def decided() -> Iterator[tuple[list[bytes], _Decision, Running]]:
        decide = functools.partial(_decide, settings, kind, columns, kept)
        for (_, events), decision in pool.stream(decide, chunks):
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
        for _, text in pool.stream(rewrite, decided()):
            output.write(text)
    output.write(_pack(source.footer, compress))
    output.seek(0)
    output.write(header())
    return tally


def _key(source: Path, settings: Settings) -> str:
    """The events name their models themselves."""
    with source.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return key_of(content, _core.Policy(settings.policy).name, settings.exact.model_dump_json())


def reweight_file(
    source: Path, target: Path, settings: Settings, workers: Workers = LOCAL
) -> Tally:
    """The target appears only if all goes well. The source is only read."""
    if _core.Policy(settings.policy).name == "off":
        raise AmpnnError("the policy 'off' would change nothing")
    require_new(target)
    for name in settings.models:
        load(name)
    models = (
        str(Path(name).absolute()) if is_model_file(name) else name for name in settings.models
    )
    settings = replace(settings, models=tuple(models))
    compress = target.suffix.lower() == ".gz"
    try:
        events = EventFile(source)
        with (
            resumable(target, _key(source, settings)) as kept,
            new_file(target) as partial,
            partial.open("wb") as output,
            workers.pool(kept) as pool,
        ):
            require_new(target)  # another run may have had its turn meanwhile
            return _write_events(events, output, compress, settings, pool, kept)
    except AmpnnError as error:
        raise AmpnnError(f"cannot reweight '{source}': {error}") from None
