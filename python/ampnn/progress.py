"""Progress bars and messages, on standard error."""

import multiprocessing
import sys
from typing import NoReturn

from tqdm import tqdm


def progress_bar(stage: str, total: int, unit: str) -> "tqdm[NoReturn]":
    # A log file gets an update now and then, not a flicker.
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        desc=stage,
        total=total,
        disable=multiprocessing.parent_process() is not None,  # a worker, whose caller has a bar
        unit=f" {unit}",
        mininterval=interval,
        miniters=0,
        maxinterval=60,
        bar_format="{desc:<10}{percentage:4.0f}%|{bar:24}| {n_fmt}/{total_fmt}{unit}, "
        "{elapsed} gone, {remaining} left",
    )


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
