"""The stages of a study that lead to a model.

Each stage's output is named by a key of the settings that it depends on. So a rerun reuses what
still holds, and a changed card neither picks up stale results nor destroys earlier ones.
"""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ampnn import _core
from ampnn.card import AnyCard
from ampnn.dataset import Dataset
from ampnn.files import new_file
from ampnn.labelling import label
from ampnn.progress import say
from ampnn.providers import load
from ampnn.refinement import error_power, meets, sample_where_uncertain
from ampnn.sampling import sample
from ampnn.train.samples import MIN_POINTS, split
from ampnn.train.training import train
from ampnn.validation import Assessment, describe_accuracy

_POINT_SECTIONS = {"collider", "cuts", "sampling"}
_MODEL_SECTIONS = _POINT_SECTIONS | {"training"}


def stage_key(card: AnyCard, sections: set[str], *others: str) -> str:
    settings = card.model_dump_json(include={"process", "seed", *sections})
    return _core.checksum(" ".join([_core.VERSION, settings, *others]).encode())[:10]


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
    return not output.exists()


def publish(source: Path, target: Path) -> None:
    with new_file(target) as file:
        shutil.copy(source, file)


@dataclass(frozen=True)
class Trained:
    path: Path
    dataset: Dataset
    target: str | None
    """The outcome in words, if the card has a target."""
    seconds: dict[str, float]


@dataclass
class Modelling:
    """The stages that lead to a model, and the outputs that they have made or reused."""

    card: AnyCard
    folder: Path
    jobs: int | None
    timings: Timings
    provider: str
    """The identity of the exact provider that labels the points."""
    outputs: list[Path] = field(default_factory=list)

    def _output(self, stage: str, name: str, make: Callable[[Path], object]) -> Path:
        output = self.folder / name
        self.outputs.append(output)
        if is_new(output):
            with self.timings.of(stage, output):
                make(output)
        return output

    def points(self, name: str, draw: Callable[[Path], None]) -> Dataset:
        folder = self._output("sample", name, draw)
        if not Dataset(folder).is_labelled():
            with self.timings.of("label", folder):
                label(Dataset(folder), self.jobs, self.card.exact)
        return Dataset(folder)

    def model(self, dataset: Dataset, additions: list[Dataset]) -> Path:
        card = self.card

        def make(path: Path) -> None:
            say(describe_accuracy(train(dataset, path, card.training, card.seed, additions)))

        added = (addition.metadata["identity"] for addition in additions)
        key = stage_key(card, _MODEL_SECTIONS, self.provider, *added)
        return self._output("train", f"model-{key}.ampnn", make)

    def pursue_target(self, dataset: Dataset, path: Path) -> tuple[Path, str]:
        """Double the points until a model meets the target. Returns it, and the outcome in words.

        The calibration points decide, so that the test points stay a fair measure.
        """
        card, target = self.card, self.card.target
        calibration = split(dataset, card.seed)[1]
        labelled = card.sampling.points
        additions: list[Dataset] = []
        while not meets(target, Assessment.of(model := load(path), calibration)):
            count = min(labelled, target.max_points - labelled)
            if count == 0:
                return path, f"NOT confirmed within the budget of {labelled:,} points"
            choice = f"{model.description.identity} {count} {error_power(target)}"
            name = f"added-{stage_key(card, _MODEL_SECTIONS, choice)}"
            additions.append(self.points(name, partial(sample_where_uncertain, card, model, count)))
            labelled += count
            path = self.model(dataset, additions)
        return path, f"reached with {labelled:,} points"

    def run(self) -> Trained:
        card = self.card
        if card.sampling.points < MIN_POINTS:
            raise _core.AmpnnError(f"sampling.points: training needs at least {MIN_POINTS}")
        key = stage_key(card, _POINT_SECTIONS, self.provider)
        dataset = self.points(f"points-{key}", partial(sample, card))
        path, outcome = self.model(dataset, []), None
        if card.target.quantiles:
            path, outcome = self.pursue_target(dataset, path)
            say(f"the target was {outcome}")
        return Trained(path, dataset, outcome, self.seconds())

    def seconds(self) -> dict[str, float]:
        total: dict[str, float] = defaultdict(float)
        for output in self.outputs:
            for stage, seconds in self.timings.stages(output).items():
                total[stage] += seconds
        return dict(total)
