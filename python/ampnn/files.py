"""Output that appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ampnn._core import AmpnnError


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.parent / f".partial-{uuid.uuid4().hex[:12]}"
    scratch.mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` if the block succeeds."""
    if path.is_dir():
        raise AmpnnError(f"cannot write '{path}': it is a folder")
    with _scratch_beside(path) as scratch:
        partial = scratch / path.name
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill. It becomes `path` if the block succeeds. Nothing is overwritten."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise AmpnnError(f"'{path}' already exists: choose another name, or remove it")
    with _scratch_beside(path) as scratch:
        yield scratch
        scratch.replace(path)
