"""The study card. docs/card.md describes each key."""

from pathlib import Path

from ampnn import _core
from ampnn.card.leptons import LeptonCard, has_lepton_beams
from ampnn.card.protons import Card
from ampnn.settings import validated
from ampnn.yaml_file import from_folder, read_yaml

__all__ = ["AnyCard", "Card", "LeptonCard", "is_model_file", "read_card"]

type AnyCard = Card | LeptonCard


def is_model_file(name: str) -> bool:
    return name not in ("exact", "shipped", *_core.shipped_models())


def read_card(path: Path) -> AnyCard:
    """Paths in the card are taken from the card's own folder."""

    def anchored(name: str) -> str:
        file = from_folder(path.parent, name)
        if not file.exists() and not is_model_file(name.lower()):
            return name.lower()
        return str(file) if is_model_file(name) else name

    data = read_yaml(path)
    if isinstance(data.get("process"), str):  # pasted text may have spaces of other kinds
        data["process"] = " ".join(data["process"].split())
    try:
        kind = LeptonCard if has_lepton_beams(str(data.get("process"))) else Card
    except ValueError as fault:
        if isinstance(data.get("process"), str):
            raise _core.AmpnnError(f"{path}: process: {fault}") from None
        kind = Card  # which names what is missing
    card: AnyCard = validated(kind, data, str(path))
    paths: dict[str, object] = {"exact": card.exact.anchored(path.parent)}
    if card.scheduler is not None and card.scheduler.lower().endswith(".json"):
        paths["scheduler"] = str(from_folder(path.parent, card.scheduler))
    if isinstance(card, LeptonCard):
        paths["model"] = tuple(map(anchored, card.model))
    elif card.model is not None:
        paths["model"] = anchored(card.model)
    return card.model_copy(update=paths)
