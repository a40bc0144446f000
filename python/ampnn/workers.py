"""Running the shards of a stage side by side."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, as_completed, wait


def available_cores() -> int:
    """The cores that this process may use, which a batch system may have limited."""
    return len(os.sched_getaffinity(0))


def process_pool(workers: int) -> ProcessPoolExecutor:
    """For exact evaluations, which threads cannot share out: COLLIER keeps global state."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))


def run_all[Shard, Outcome](
    pool: Executor,
    task: Callable[[Shard], Outcome],
    shards: Iterable[Shard],
    on_done: Callable[[Outcome], object] = lambda outcome: None,
    abort: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    """Returns the outcomes in the shards' order.

    After a failure or an interrupt no further shard starts, and `abort` is called until the
    running ones have ended.
    """
    with pool:
        futures = [pool.submit(task, shard) for shard in shards]
        try:
            for future in as_completed(futures):
                on_done(future.result())
        except BaseException:
            running = [future for future in futures if not future.cancel()]
            while wait(running, timeout=0.1).not_done:
                abort()
            raise
    return [future.result() for future in futures]


def stream[Item, Outcome](
    pool: Executor, task: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Iterator[tuple[Item, Outcome]]:
    """Each item with its outcome, in order, with no more than `ahead` of them under way."""
    pending: deque[tuple[Item, Future[Outcome]]] = deque()
    try:
        for item in items:
            pending.append((item, pool.submit(task, item)))
            if len(pending) == ahead:
                yield pending[0][0], pending.popleft()[1].result()
        while pending:
            yield pending[0][0], pending.popleft()[1].result()
    finally:
        for _, future in pending:
            future.cancel()
