"""A dask.distributed cluster, whose workers share this machine's files and installation."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from socket import gethostname
from typing import Any

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.progress import say

try:
    import dask
    import distributed
except ImportError:
    raise AmpnnError("a scheduler needs Dask: install it, or ampnn's [cluster] extra") from None

# A batch system that ends a job signals Sherpa too, so the task fails before its worker is gone.
_RETRIES = 2


def _on_worker(version: str, folder: Path, task: Callable[[], object]) -> object:
    if version != _core.VERSION:
        raise AmpnnError(f"the worker on {gethostname()} has ampnn {_core.VERSION}, not {version}")
    if not folder.is_dir():
        raise AmpnnError(
            f"the worker on {gethostname()} cannot see '{folder}': put the output on a file system "
            "that all workers share"
        )
    return task()


def _wait_for_file(path: Path) -> None:
    """A scheduler may have been started just before. Dask itself would wait for ever."""
    timeout = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    deadline = time.monotonic() + timeout
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    path.stat()


def _client(scheduler: str) -> Any:
    is_file = scheduler.lower().endswith(".json")
    if is_file:
        _wait_for_file(Path(scheduler))
    place = {"scheduler_file" if is_file else "address": scheduler}
    try:
        return distributed.Client(**place, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise AmpnnError(f"cannot reach the scheduler '{scheduler}': {error}") from None


@contextmanager
def connect(
    scheduler: str, folder: Path
) -> Iterator[tuple[Callable[[Callable[[], object]], Future[Any]], Callable[[], int]]]:
    """Yield what submits a task, and what counts the workers' threads."""
    # Dask would log tracebacks of the faults that are named below.
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), _client(scheduler) as client:
        executor = client.get_executor(pure=False, retries=_RETRIES)

        def submit(task: Callable[[], object]) -> Any:
            # As a partial, since Dask searches plain arguments for tasks of its own.
            return executor.submit(partial(_on_worker, _core.VERSION, folder, task))

        def threads() -> int:
            return sum(client.nthreads().values())

        if threads() == 0:
            say(f"waiting for workers to join {scheduler}")
        try:
            yield submit, threads
        except distributed.KilledWorker:
            raise AmpnnError(
                "one shard lost several workers in a row: give them more memory or time, and run "
                "the same command again"
            ) from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise AmpnnError(f"lost the scheduler '{scheduler}': run the command again") from None
