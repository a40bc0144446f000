"""Events from Sherpa, analysed by Rivet, in seeded shards on all cores."""

import json
import math
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ampnn import _core, installation
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.card import AnyCard, Card, LeptonCard, is_model_file
from ampnn.files import new_folder
from ampnn.progress import progress_bar
from ampnn.providers import Provider, exact, load
from ampnn.sampling import load_pdf
from ampnn.simulation import cards, programs, rivet, sherpa
from ampnn.simulation.event_file import finish_event_file
from ampnn.simulation.logs import combined_audit, total_counts
from ampnn.simulation.sherpa import CrossSection
from ampnn.workers import available_cores, run_all

HISTOGRAMS = "histograms.yoda"
_RATIOS = "surrogate-over-exact.npy"
_SUMMARY = "summary.json"
_EXACT_CARD = "exact.yaml"
_HADRONIC_ERROR = 1e-4


@dataclass(frozen=True)
class Summary:
    integration: CrossSection
    events: CrossSection
    counts: dict[str, int]
    audit: dict[str, Any] | None
    """If the events were reweighted."""
    seconds: dict[str, float]
    hadronic: float | None = None
    """The cross section in pb that normalises jet rates."""


def read_results(folder: Path) -> tuple[Summary, Floats]:
    """The summary, and surrogate / exact for each event that has both weights."""
    return Summary(**json.loads((folder / _SUMMARY).read_text())), np.load(folder / _RATIOS)


def _models_by_subprocess(models: list[str], card: AnyCard) -> dict[str, str]:
    """A subprocess with no model gets "exact", if the card names a provider."""
    processes = card.subprocesses
    if models == ["exact"] or (len(processes) == len(models) == 1 and models != ["shipped"]):
        return dict.fromkeys(processes, models[0])
    if isinstance(card, Card) and len(models) > 1:
        raise AmpnnError("a loop-induced study has a single model")
    trained = {} if models == ["shipped"] else {name: load(name).core.process for name in models}
    chosen, missing = {}, []
    for process in processes:
        legs = _core.Process(process)
        names = [name for name, own in trained.items() if _core.serves_legs(own, legs)]
        if len(names) > 1:
            raise AmpnnError(f"the models {' and '.join(names)} are all for {legs.names_str}")
        try:
            if trained and not names:
                raise AmpnnError(f"none of the models is for {legs.names_str}")
            chosen[process] = names[0] if names else _core.shipped_model(legs)
            lowest, highest = load(chosen[process]).description.energies
            if not lowest <= card.collider.energy <= highest:
                raise AmpnnError(f"'{chosen[process]}' holds from {lowest:g} to {highest:g} GeV")
        except AmpnnError as reason:
            chosen[process] = "exact"
            missing.append(str(reason))
    if missing and (isinstance(card, Card) or card.exact.provider is None):
        raise AmpnnError("; ".join(missing))
    return chosen


def open_providers(models: list[str], card: AnyCard) -> list[Provider]:
    """For each subprocess. `models` are names and paths, or else "shipped" or "exact"."""
    providers = []
    for process, model in _models_by_subprocess(models, card).items():
        provider = exact(process, card.exact) if model == "exact" else load(model, process)
        if provider.process != process:
            raise AmpnnError(f"the model '{model}' is for {provider.process}, not for {process}")
        providers.append(provider)
    return providers


def _uses_external(card: AnyCard) -> bool:
    """The default MadLoop is spared where nothing asks for exact values."""
    generation = card.generation
    if isinstance(card, LeptonCard):
        is_at_hand = card.exact.provider is not None or card.model in [(), ("exact",)]
        return is_at_hand or generation.reweight not in (None, "off")
    is_needed = generation.exact_weights or generation.reweight != "off" or card.model == "exact"
    is_external = card.exact.for_process(card.process).provider != "builtin"
    return is_external and (is_needed or card.exact.provider is not None)


def check_requirements(card: AnyCard) -> str:
    """Whatever would stop the generation, found before anything long starts.

    Returns the identity of the external provider, if there is one.
    """
    if isinstance(card, LeptonCard) and not card.is_inclusive:
        raise AmpnnError("an NLO prediction needs all flavours, as in 'e- e+ -> j j j'")
    installation.require_sherpa()
    installation.require_rivet()
    load_pdf(card.collider.pdf)
    rivet.check_analyses(card)
    if _uses_external(card):
        return " ".join(each.description.identity for each in open_providers(["exact"], card))
    if card.generation.exact_weights:
        exact(card.process)
    return ""


def _shard_sizes(card: AnyCard) -> list[int]:
    """Fixed by the card alone, so that results do not depend on the number of cores."""
    events = card.generation.events
    # A weighted NLO event is cheap beside starting Sherpa and Rivet.
    effort = events / 10 if isinstance(card, LeptonCard) else events
    shards = min(2 * math.ceil(math.sqrt(effort) / 100), math.ceil(effort / 100))
    return [(events + index) // shards for index in range(shards)]


def _run_shard(
    card: AnyCard,
    folder: Path,
    index: int,
    events: int,
    seed: int,
    on_events: Callable[[int], object],
    hadronic: float | None,
) -> tuple[CrossSection, float, Floats]:
    # Sherpa writes to its databases, so each shard works on copies.
    work = folder / f"shard-{index}"
    shutil.copytree(folder / "sherpa", work)
    raw, cross_section = sherpa.generate_events(
        work, seed, events, folder / f"sherpa-{index}.log", on_events
    )
    event_file = folder / f"events-{index}.hepmc.gz"
    trials, ratios = finish_event_file(raw, event_file, card.generation.exact_weights)
    shutil.rmtree(work)
    rivet.analyse(
        card, event_file, folder / f"shard-{index}.yoda", folder / f"rivet-{index}.log", hadronic
    )
    return cross_section, trials, ratios


def _hadronic_cross_section(card: LeptonCard, folder: Path, seed: int) -> float:
    """In pb, at NLO."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "Run.dat").write_text(cards.quark_pair_card(card))
        born = sherpa.integrate(Path(scratch), folder / "hadronic.log", seed, _HADRONIC_ERROR)[0]
    return born * float(1 + load_pdf(card.collider.pdf).alphasQ(card.scale) / math.pi)


def _write_setup(card: AnyCard, models: list[str], setup: Path) -> None:
    """Sherpa's card, beside copies of the files that it names."""
    setup.mkdir()
    chosen = [name for name in _models_by_subprocess(models, card).values() if name != "exact"]
    names = []
    for index, model in enumerate(chosen):
        copy = setup / ("model.ampnn" if len(chosen) == 1 else f"model-{index}.ampnn")
        names.append(Path(shutil.copy(model, copy)).name if is_model_file(model) else model)
    exact_card = _EXACT_CARD if _uses_external(card) else None
    if exact_card:
        settings = card.exact.model_dump(mode="json", exclude_defaults=True)
        (setup / exact_card).write_text(yaml.safe_dump({"exact": settings}))
    (setup / "Run.dat").write_text(cards.run_card(card, " ".join(names) or "exact", exact_card))


def generate(card: AnyCard, models: list[str], folder: Path, jobs: int | None = None) -> Summary:
    """`models` are as for `open_providers`. Call `check_requirements` first."""
    if models == ["exact"] and card.generation.exact_weights:  # the nominal weights are exact
        generation = card.generation.model_copy(update={"exact_weights": False})
        card = card.model_copy(update={"generation": generation})
    sizes = _shard_sizes(card)
    # Sherpa's generator takes seeds below 2^31; these differ from each other and between cards.
    seeds = 1 + np.random.default_rng([card.seed, 2]).choice(10**9, len(sizes) + 1, replace=False)
    with new_folder(folder) as partial:
        setup = partial / "sherpa"
        _write_setup(card, models, setup)
        integration_log = partial / "integration.log"
        start = time.perf_counter()
        integration = sherpa.integrate(
            setup, integration_log, seeds[-1], card.generation.integration_error
        )
        hadronic = None
        if isinstance(card, LeptonCard):
            hadronic = _hadronic_cross_section(card, partial, seeds[-1])
        integrated = time.perf_counter()
        with progress_bar("generate", card.generation.events, "events") as bar:
            outcomes = run_all(
                ThreadPoolExecutor(jobs or available_cores()),
                lambda i: _run_shard(card, partial, i, sizes[i], seeds[i], bar.update, hadronic),
                range(len(sizes)),
                abort=programs.kill_all,
            )
        parts = [partial / f"shard-{index}.yoda" for index in range(len(sizes))]
        rivet.merge(parts, partial / HISTOGRAMS, partial / "rivet-merge.log")

        cross_sections, trials, ratios = zip(*outcomes, strict=True)
        shares = np.array(cross_sections) * np.array(trials)[:, None] / sum(trials)
        logs = [partial / f"sherpa-{index}.log" for index in range(len(sizes))]
        summary = Summary(
            integration=integration,
            events=(shares[:, 0].sum(), math.hypot(*shares[:, 1])),
            counts=total_counts([integration_log, *logs]),
            audit=combined_audit(logs),
            seconds={"integrate": integrated - start, "generate": time.perf_counter() - integrated},
            hadronic=hadronic,
        )
        (partial / _SUMMARY).write_text(json.dumps(asdict(summary), indent=2))
        np.save(partial / _RATIOS, np.concatenate(ratios))
    return summary
