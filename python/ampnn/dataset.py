"""Datasets: folders of Parquet shards. docs/formats.md describes the columns and metadata."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field, TypeAdapter

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Flags, Floats, Rows
from ampnn.files import new_file

FORMAT_VERSION = 1
# A shard is the unit of labelling: about ten seconds of work at six legs.
SHARD_POINTS = 500
MAX_POINTS = 100_000_000
_MAX_SHARD_BYTES = 4 << 20  # packed or not; a real one has at most 150 kB
_MAX_FOOTER_ITEMS = 1000  # which bounds the nesting of a schema too
_COMMON_KEYS = ("identity", "process", "points", "shards")


class _Labels(TypedDict):
    provider: str
    light_flavours: Annotated[int, Field(ge=1, le=6)]


class _Metadata(TypedDict):
    process: str
    identity: str
    points: int
    shards: int
    shard: Annotated[int, Field(ge=0)]
    origin: dict[str, Any]
    labels: _Labels | None


_METADATA = TypeAdapter(_Metadata)


@dataclass(frozen=True)
class Points:
    momenta: Floats
    weight: Floats | None = None
    """The cross section in pb is the sum of weight times value over the whole dataset."""
    value: Floats | None = None
    """At the default couplings. NaN where the exact value is unstable."""
    accuracy: Floats | None = None
    """The provider's estimate of the value's relative error."""
    mu: Floats | None = None
    """Only a virtual correction has this and the rest."""
    single_pole: Floats | None = None
    born: Floats | None = None

    def __len__(self) -> int:
        return len(self.momenta)

    def __getitem__(self, rows: slice | Flags | Rows) -> "Points":
        return Points(**{name: column[rows] for name, column in self.columns().items()})

    @property
    def scales(self) -> Floats | float:
        """To evaluate them at."""
        return _core.DEFAULT_MU if self.mu is None else self.mu

    def columns(self) -> dict[str, Floats]:
        present = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in present.items() if column is not None}


def concatenate(parts: list[Points]) -> Points:
    """Keeps the columns that all parts have."""
    columns = [part.columns() for part in parts]
    names = set.intersection(*map(set, columns))
    return Points(**{name: np.concatenate([part[name] for part in columns]) for name in names})


def _shard_path(folder: Path, index: int) -> Path:
    return folder / f"shard-{index:05}.parquet"


def _write_table(path: Path, points: Points, metadata: dict[str, Any]) -> None:
    columns = points.columns()
    flat = pa.FixedSizeListArray.from_arrays(points.momenta.ravel(), points.momenta[0].size)
    table = pa.table(columns | {"momenta": flat}, metadata={"ampnn": json.dumps(metadata)})
    pq.write_table(table, path, write_page_checksum=True, use_dictionary=False)


def write_shard(path: Path, points: Points, metadata: dict[str, Any]) -> None:
    with new_file(path) as partial:
        _write_table(partial, points, metadata)


def _require(condition: bool) -> None:
    if not condition:
        raise pa.ArrowInvalid


def _read_metadata(file: pq.ParquetFile, path: Path) -> dict[str, Any]:
    text = file.schema_arrow.metadata[b"ampnn"]
    metadata: dict[str, Any] = json.loads(text)
    if (version := metadata["format_version"]) != FORMAT_VERSION:
        raise AmpnnError(
            f"'{path}' has format version {version!s:.20}, and this ampnn reads version "
            f"{FORMAT_VERSION}"
        )
    _METADATA.validate_json(text, strict=True)
    if metadata["points"] > MAX_POINTS:
        raise AmpnnError(f"'{path}' is of a dataset past the limit of {MAX_POINTS:,} points")
    _require(metadata["shards"] == math.ceil(metadata["points"] / SHARD_POINTS))
    return metadata


def _read_points(file: pq.ParquetFile, metadata: dict[str, Any]) -> Points:
    """The footer's sizes are checked first, since a few bytes can unpack to gigabytes."""
    size = min(SHARD_POINTS, metadata["points"] - SHARD_POINTS * metadata["shard"])
    # Not by column, where pyarrow aborts the process on a damaged footer.
    unpacked = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    _require(file.metadata.num_rows == size > 0 and unpacked <= _MAX_SHARD_BYTES)
    try:
        legs = _core.Process(metadata["process"]).legs
    except AmpnnError:
        raise pa.ArrowInvalid from None
    types = dict.fromkeys(file.schema_arrow.names, pa.float64())
    types["momenta"] = pa.list_(pa.float64(), 4 * legs)
    _require(file.schema_arrow.types == list(types.values()))
    _require(("value" in types) == (metadata["labels"] is not None))
    table = file.read(use_threads=False)
    table.validate()
    momenta = table["momenta"].combine_chunks().flatten().to_numpy()
    others = {name: table[name].to_numpy() for name in table.column_names if name != "momenta"}
    return Points(momenta.reshape(size, legs, 4), **others)


def read_shard(path: Path) -> tuple[Points, dict[str, Any]]:
    if not path.is_file():
        raise AmpnnError(f"the dataset's shard '{path}' is missing")
    if path.stat().st_size > _MAX_SHARD_BYTES:
        raise AmpnnError(f"'{path}' is past a shard's limit of {_MAX_SHARD_BYTES >> 20} MiB")
    source = pa.BufferReader(path.read_bytes())
    try:
        file = pq.ParquetFile(
            source, page_checksum_verification=True, thrift_container_size_limit=_MAX_FOOTER_ITEMS
        )
        metadata = _read_metadata(file, path)
        return _read_points(file, metadata), metadata
    except AmpnnError:
        raise
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError, RecursionError):
        raise AmpnnError(f"'{path}' is corrupt, or not a shard of an ampnn dataset") from None


class Dataset:
    def __init__(self, folder: Path) -> None:
        if not any(folder.glob("shard-*.parquet")):
            hint = "; `ampnn import` makes one from arrays" if folder.is_file() else ""
            raise AmpnnError(f"'{folder}' is not a dataset{hint}")
        self.folder = folder
        self.metadata = read_shard(_shard_path(folder, 0))[1]
        self.lock = folder / "labels"
        """Whoever labels the dataset claims this name."""
        self.process: str = self.metadata["process"]
        self.shards = [_shard_path(folder, index) for index in range(self.metadata["shards"])]

    def __iter__(self) -> Iterator[Points]:
        return (points for points, _ in self.with_metadata())

    def with_metadata(self) -> Iterator[tuple[Points, dict[str, Any]]]:
        for index, path in enumerate(self.shards):
            points, metadata = read_shard(path)
            if metadata["shard"] != index or any(
                metadata[key] != self.metadata[key] for key in _COMMON_KEYS
            ):
                raise AmpnnError(f"'{path}' belongs to another dataset, or was renamed")
            yield points, metadata

    def is_labelled(self) -> bool:
        return all(points.value is not None for points in self)

    def labelled(self) -> tuple[Points, Floats]:
        """The points that have a stable value, and those values."""
        points = concatenate(list(self))
        if points.value is None:
            raise AmpnnError(f"'{self.folder}' is not fully labelled: run `ampnn label` on it")
        stable = np.isfinite(points.value)
        return points[stable], points.value[stable]

    def cross_section(self) -> tuple[float, float] | None:
        """The exact cross section and its Monte Carlo error in pb, if the points have weights.

        Of a virtual correction, it is that of the finite part, at each point's own scale.
        """
        points, value = self.labelled()
        if points.weight is None:
            return None
        born = 1 if points.born is None else points.born
        return monte_carlo_sum(points.weight * born * value, self.metadata["origin"]["trials"])


def monte_carlo_sum(terms: Floats, trials: float) -> tuple[float, float]:
    """The sum with its error. Trials beyond the terms gave zero."""
    variance = np.sum(terms**2) - terms.sum() ** 2 / trials
    return float(terms.sum()), float(np.sqrt(max(variance, 0)))


def write_dataset(
    folder: Path,
    process: str,
    points: Points,
    origin: dict[str, Any],
    labels: dict[str, Any] | None = None,
) -> None:
    if len(points) > MAX_POINTS:
        raise AmpnnError(f"a dataset is limited to {MAX_POINTS:,} points")
    starts = range(0, len(points), SHARD_POINTS)
    metadata = {
        "format_version": FORMAT_VERSION,
        "process": process,
        "identity": _core.checksum(points.momenta.tobytes()),
        "points": len(points),
        "shards": len(starts),
        "origin": origin,
        "labels": labels,
    }
    for index, start in enumerate(starts):
        shard = points[start : start + SHARD_POINTS]
        _write_table(_shard_path(folder, index), shard, metadata | {"shard": index})


def label_metadata(provider: str, light_flavours: int) -> dict[str, Any]:
    return {
        "provider": provider,
        "light_flavours": light_flavours,
        "alpha_s": _core.DEFAULT_ALPHA_S,
        "alpha": _core.DEFAULT_ALPHA,
    }
