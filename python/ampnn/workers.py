"""Running the shards of a stage side by side."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor


def available_cores() -> int:
    """The cores that this process may use, which a batch system may have limited."""
    return len(os.sched_getaffinity(0))


def run_all[Shard, Outcome](
    pool: Executor, task: Callable[[Shard], Outcome], shards: Iterable[Shard]
) -> Iterator[Outcome]:
    """Yield the outcomes in order. After a failure no further shard starts."""
    try:
        yield from pool.map(task, shards)
    finally:
        pool.shutdown(cancel_futures=True)
