"""A whole study from one card.

Each stage's output is named by a key of the settings that it depends on. So a rerun reuses what
still holds, and a changed card neither picks up stale results nor destroys earlier ones.
"""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ampnn import _core
from ampnn.card import Card
from ampnn.dataset import Dataset
from ampnn.files import new_file
from ampnn.labelling import label
from ampnn.progress import say
from ampnn.providers import exact
from ampnn.report.study import write_report
from ampnn.sampling import sample
from ampnn.simulation.generation import HISTOGRAMS, check_requirements, generate, open_provider
from ampnn.train.precise import MIN_POINTS, train
from ampnn.validation import describe_accuracy


def _key(card: Card, sections: set[str], *others: str) -> str:
    settings = card.model_dump_json(include={"process", "seed", *sections})
    return _core.checksum(" ".join([_core.VERSION, settings, *others]).encode())[:10]


class _Timings:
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
        with new_file(self._path) as partial:
            partial.write_text(json.dumps(self._all, indent=2))

    def stages(self, output: Path) -> dict[str, float]:
        return self._all.get(output.name, {})


def _is_new(output: Path) -> bool:
    if output.exists():
        say(f"reusing {output}")
    return not output.exists()


def _publish(source: Path, target: Path) -> None:
    with new_file(target) as partial:
        shutil.copy(source, partial)


def _make_model(
    card: Card, folder: Path, jobs: int | None
) -> tuple[Path, Dataset, dict[str, float]]:
    exact(card.process)
    if card.sampling.points < MIN_POINTS:
        raise _core.AmpnnError(f"sampling.points: training needs at least {MIN_POINTS}")
    sections = {"collider", "cuts", "sampling"}
    points = folder / f"points-{_key(card, sections)}"
    model = folder / f"model-{_key(card, sections | {'training'})}.ampnn"
    timings = _Timings(folder / "timings.json")
    if _is_new(points):
        with timings.of("sample", points):
            sample(card, points)
    if not Dataset(points).is_labelled():
        with timings.of("label", points):
            label(Dataset(points), jobs)
    dataset = Dataset(points)
    if _is_new(model):
        with timings.of("train", model):
            say(describe_accuracy(train(dataset, model, card.training, card.seed)))
    return model, dataset, timings.stages(points) | timings.stages(model)


def run_study(card: Card, folder: Path, jobs: int | None = None) -> Path:
    """Returns the report. Copies of the latest model and histograms lie beside it."""
    check_requirements(card)
    model, dataset = card.model, None
    seconds: dict[str, float] = {}
    if model is None:
        trained, dataset, seconds = _make_model(card, folder, jobs)
        _publish(trained, folder / "model.ampnn")
        model = str(trained)
    provider = open_provider(model, card.process)
    key = _key(card, {"collider", "cuts", "generation"}, provider.description.identity)
    events = folder / f"events-{key}"
    if _is_new(events):
        generate(card, model, events, jobs)
    _publish(events / HISTOGRAMS, folder / HISTOGRAMS)
    report = folder / "report.html"
    write_report(report, card, provider, dataset, events, seconds)
    return report
