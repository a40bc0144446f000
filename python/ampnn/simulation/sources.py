"""Which model or exact provider serves each subprocess of a card."""

from dataclasses import dataclass

from ampnn import _core, installation
from ampnn._core import AmpnnError
from ampnn.card import AnyCard, Card, LeptonCard
from ampnn.histograms import yoda_module
from ampnn.providers import Provider, exact, load
from ampnn.sampling import load_pdf
from ampnn.simulation import rivet


@dataclass(frozen=True)
class Sources:
    """All that a run's matrix elements come from."""

    models: list[str]
    providers: list[Provider]
    """As `open_providers` makes them of the models."""
    external: str
    """As `check_requirements` returns it."""

    @classmethod
    def of(cls, models: list[str], card: AnyCard) -> "Sources":
        return cls(models, open_providers(models, card), check_requirements(card))

    @property
    def identities(self) -> list[str]:
        return [*(provider.description.identity for provider in self.providers), self.external]


def models_by_subprocess(models: list[str], card: AnyCard) -> dict[str, str]:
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
    for process, model in models_by_subprocess(models, card).items():
        provider = exact(process, card.exact) if model == "exact" else load(model, process)
        if provider.process != process:
            raise AmpnnError(f"the model '{model}' is for {provider.process}, not for {process}")
        providers.append(provider)
    return providers


def uses_external(card: AnyCard) -> bool:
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
    installation.SHERPA.require()
    installation.RIVET.require()
    yoda_module()
    load_pdf(card.collider.pdf)
    rivet.check_analyses(card)
    if uses_external(card):
        return " ".join(each.description.identity for each in open_providers(["exact"], card))
    if card.generation.exact_weights:
        exact(card.process)
    return ""
