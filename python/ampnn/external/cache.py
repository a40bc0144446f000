"""Generated code and signed contracts, kept between runs and shared between processes."""

import fcntl
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ampnn import _core
from ampnn._core import AmpnnError


@contextmanager
def cache_entry(kind: str, *inputs: str) -> Iterator[Path]:
    """Yield the folder for these inputs, which may not exist yet, to one process at a time."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "ampnn")
    root = Path(os.environ.get("AMPNN_CACHE") or usual).expanduser().absolute()
    root.mkdir(parents=True, exist_ok=True)
    folder = root / f"{kind}-{_core.checksum(repr(inputs).encode())}"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def make_file(
    product: Path, command: list[str], folder: Path, environment: Mapping[str, str] | None = None
) -> None:
    """Run a provider's tool. Only its product shows success, since their statuses do not."""
    finished = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if not product.exists():
        last = "".join(f"\n  {line}" for line in finished.stdout.strip().splitlines()[-12:])
        raise AmpnnError(f"{Path(command[0]).name} did not make {product.name}{last}")
