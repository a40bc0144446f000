"""Running the shards of a stage side by side, on this machine's cores or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from ampnn._core import AmpnnError

type Isolation = Literal["processes", "threads"]
"""On this machine. Threads suit shards that only wait for a program; COLLIER needs processes."""
type Task[Outcome] = Callable[[], Outcome]


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Task[object]], Future]  # type: ignore[type-arg]
    size: Callable[[], int]
    """How many tasks can run at once. A cluster grows and shrinks."""

    def stream[Item, Outcome](
        self, task: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Outcome]]:
        """Each item with its outcome, in order. Only a few for each worker are under way."""
        pending: deque[tuple[Item, Future[Outcome]]] = deque()
        try:
            for item in items:
                pending.append((item, self.submit(partial(task, item))))
                if len(pending) >= 2 * self.size():
                    yield pending[0][0], pending.popleft()[1].result()
            while pending:
                yield pending[0][0], pending.popleft()[1].result()
        finally:
            for _, future in pending:
                future.cancel()


def available_cores() -> int:
    """Those that a batch system leaves to this process."""
    return len(os.sched_getaffinity(0))


def _end_with_parent() -> None:
    """A pool's processes would otherwise outlive a parent that was killed."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def end_processes() -> None:
    """Abort local shards that are too long to wait for."""
    for process in multiprocessing.active_children():
        process.kill()


def _local_executor(size: int, isolation: Isolation) -> Executor:
    if isolation == "threads":
        return ThreadPoolExecutor(size)
    return ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _end_with_parent)


@dataclass(frozen=True)
class Workers:
    """Where shards run. A task takes absolute paths, and may be started more than once."""

    jobs: int | None = None
    """Of this machine's cores; by default all that are available."""
    scheduler: str | None = None
    """The address or the file of a dask.distributed scheduler."""

    @contextmanager
    def pool(self, folder: Path, isolation: Isolation = "processes") -> Iterator[Pool]:
        """`folder` is where the shards work."""
        if self.scheduler is not None:
            from ampnn.cluster import connect

            with connect(self.scheduler, folder) as (submit, threads):
                yield Pool(submit, threads)
            return
        size = self.jobs or available_cores()
        try:
            with _local_executor(size, isolation) as executor:
                yield Pool(executor.submit, lambda: size)
        except BrokenProcessPool:
            raise AmpnnError(
                "a worker process was killed, perhaps for lack of memory: run the same command "
                "again, with fewer --jobs if need be"
            ) from None

    def run_all[Outcome](
        self,
        tasks: Sequence[Task[Outcome]],
        folder: Path,
        on_done: Callable[[Outcome], object] = lambda outcome: None,
        isolation: Isolation = "processes",
        abort: Callable[[], None] = lambda: None,
    ) -> list[Outcome]:
        """Returns the outcomes in the tasks' order.

        After a failure or an interrupt no further task starts, and `abort` is called until the
        running ones have ended.
        """
        with self.pool(folder, isolation) as pool:
            futures: list[Future[Outcome]] = []
            try:
                futures.extend(map(pool.submit, tasks))
                for future in as_completed(futures):
                    on_done(future.result())
            except BaseException:
                running = [future for future in futures if not future.cancel()]
                while wait(running, timeout=0.1).not_done:
                    abort()
                raise
        return [future.result() for future in futures]

    def run_one[Outcome](self, task: Task[Outcome], folder: Path) -> Outcome:
        """Without a cluster it runs in this process, where it can show its progress."""
        return task() if self.scheduler is None else self.run_all([task], folder)[0]


LOCAL = Workers()
