"""Output that appears whole or not at all, and finished shards that outlive a killed run.

Both are made in a hidden folder beside the output, which one process holds at a time. The system
releases a killed process's lock, and the next holder clears what that one left half done.
"""

import errno
import fcntl
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import IO

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.progress import say

_HIDDEN = ".partial-"


def _hidden(path: Path) -> Path:
    return path.parent / f"{_HIDDEN}{path.name}"


def _visible(path: Path) -> Path:
    """The nearest folder above `path` that its user knows."""
    return Path(*takewhile(lambda part: not part.startswith(_HIDDEN), path.parent.parts))


def _of_shards(path: Path) -> Path:
    return path.parent / f"{path.name}.shards"


def _acquire(lock: Path, output: Path) -> IO[str]:
    """A holder deletes the lock as it leaves, so the one that was waited for may be gone."""
    while True:
        with suppress(FileExistsError):
            lock.parent.mkdir()
        with suppress(FileNotFoundError), ExitStack() as stack:
            file = stack.enter_context(lock.open("a"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"waiting for another run that is at work in '{_visible(output)}'")
                fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(file.fileno()), lock.stat()):
                stack.pop_all()
                return file


def _remove(folder: Path, pattern: str) -> None:
    for path in folder.glob(pattern):
        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def claimed(path: Path) -> Iterator[Path]:
    """Yield the hidden folder for `path`, after waiting for any other holder."""
    folder = _hidden(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _acquire(folder / "lock", path):
            try:
                _remove(folder, "scratch-*")
                yield folder
            finally:
                _remove(folder, "scratch-*")
                (folder / "lock").unlink(missing_ok=True)
    except OSError as error:
        # By its text, since shutil.copytree drops the number.
        if not any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
            raise
        raise AmpnnError(
            f"the disk or the quota is full at '{_visible(path)}'. Finished results are intact: "
            "free some space, and run the same command again"
        ) from None
    finally:
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def scratch_for(path: Path) -> Iterator[Path]:
    """Yield an empty folder on the file system of `path`, and remove it afterwards."""
    with claimed(path) as folder:
        # A new name each time, since a killed run's programs may still be writing.
        scratch = folder / f"scratch-{uuid.uuid4().hex[:12]}"
        scratch.mkdir()
        yield scratch


def put_in_place(finished: Path, path: Path) -> None:
    """Rename a file or a folder, once its contents would survive a loss of power."""
    for part in filter(Path.is_file, [finished, *finished.rglob("*")]):
        with part.open("rb") as file:
            os.fsync(file.fileno())
    finished.replace(path)


def require_new(path: Path) -> None:
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise AmpnnError(f"'{path}' already exists: choose another name, or remove it")


def require_not_folder(path: Path) -> None:
    if path.is_dir():
        raise AmpnnError(f"cannot write '{path}': it is a folder")


def require_space(folder: Path) -> None:
    """For after another program has written there, which may have ignored a full disk."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        probe.write(os.urandom(1 << 16))
        probe.flush()
        os.fsync(probe.fileno())


def require_last_line(path: Path, start: bytes) -> None:
    """Of another program's output. Space may have come free since that ran out of it."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 200, 0))
        last = file.read().rstrip().rpartition(b"\n")[2]
    if not last.startswith(start):
        raise AmpnnError(f"'{path.name}' was cut short: the disk or the quota may be full")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` if the block succeeds."""
    require_not_folder(path)
    with scratch_for(path) as scratch:
        yield scratch / path.name
        put_in_place(scratch / path.name, path)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill. It becomes `path` if the block succeeds. Nothing is overwritten."""
    with scratch_for(path) as scratch:
        require_new(path)
        yield scratch
        put_in_place(scratch, path)


def key_of(*inputs: object) -> str:
    """Names a result by all that it depends on."""
    text = " ".join(map(str, [_core.VERSION, *inputs]))
    return _core.checksum(text.encode(errors="replace"))[:10]


@contextmanager
def resumable(path: Path, key: str) -> Iterator[Path]:
    """Yield the absolute path of a folder for the shards of `path`.

    Until a block succeeds, the next one with the same key finds there what this one left.
    """
    with claimed(_of_shards(path)) as folder:
        shards = folder.absolute() / f"kept-{key}"
        if shards.exists():
            say(f"carrying on from the finished shards of '{path}'")
        shards.mkdir(exist_ok=True)
        try:
            yield shards
        except BaseException:
            with suppress(OSError):
                shards.rmdir()
            if shards.exists():
                say(f"finished shards are kept in '{folder}', for the same command to carry on")
            raise
        _remove(folder, "kept-*")


def tidy(*finished: Path) -> None:
    """Remove what a run left beside these outputs if it was killed just after it wrote them."""
    for path in (*finished, *map(_of_shards, finished)):
        if _hidden(path).exists():
            with claimed(path) as folder:
                _remove(folder, "kept-*")
