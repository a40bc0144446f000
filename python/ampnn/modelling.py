"""The stages of a study that lead to a model."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ampnn.card import AnyCard
from ampnn.dataset import Dataset
from ampnn.files import tidy
from ampnn.labelling import label
from ampnn.progress import say
from ampnn.providers import load
from ampnn.refinement import error_power, meets, sample_where_uncertain
from ampnn.sampling import sample
from ampnn.stages import Timings, is_new, stage_key
from ampnn.train.samples import split
from ampnn.train.training import train
from ampnn.validation import Assessment, describe_accuracy
from ampnn.workers import Workers

_POINT_SECTIONS = {"collider", "cuts", "sampling"}
_MODEL_SECTIONS = _POINT_SECTIONS | {"training"}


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
    workers: Workers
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
        dataset = Dataset(folder)
        if not dataset.is_labelled():
            with self.timings.of("label", folder):
                label(dataset, self.workers, self.card.exact)
        tidy(dataset.lock, *dataset.shards)
        return Dataset(folder)

    def model(self, dataset: Dataset, additions: list[Dataset]) -> Path:
        card = self.card

        def make(path: Path) -> None:
            accuracy = train(dataset, path, card.training, card.seed, additions, self.workers)
            say(describe_accuracy(accuracy))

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
