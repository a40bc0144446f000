"""What a study's stages share.

Each stage's output is named by a key of the settings that it depends on. So a rerun reuses what
still holds, and a changed card neither picks up stale results nor destroys earlier ones.
"""

import json
import shutil
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path

from ampnn.card import AnyCard
from ampnn.files import key_of, new_file, tidy
from ampnn.progress import say


def stage_key(
    card: AnyCard, sections: set[str], *others: str, ignoring: Set[str] = frozenset()
) -> str:
    """`ignoring` are keys of the card's `generation`."""
    settings = card.model_dump_json(
        include={"process", "seed", *sections}, exclude={"generation": set(ignoring)}
    )
    return key_of(settings, *others)


class Timings:
    """Seconds by output and stage, kept so that a report can state those of reused stages."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._all: dict[str, dict[str, float]] = (
            json.loads(path.read_text()) if path.exists() else {}
        )

    @contextmanager
    def of(self, stage: str, output: Path) -> Iterator[None]:
        start = time.perf_counter()
        yield
        stages = self._all.setdefault(output.name, {})
        stages[stage] = stages.get(stage, 0) + time.perf_counter() - start
        with new_file(self._path) as file:
            file.write_text(json.dumps(self._all, indent=2))

    def stages(self, output: Path) -> dict[str, float]:
        return self._all.get(output.name, {})


def is_new(output: Path) -> bool:
    if output.exists():
        say(f"reusing {output}")
        tidy(output)
    return not output.exists()


def publish(source: Path, target: Path) -> None:
    with new_file(target) as file:
        shutil.copy(source, file)
