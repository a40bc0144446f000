"""Reaching a card's target, by labelling more points where a model expects its largest errors."""

from pathlib import Path

import numpy as np

from ampnn.card import Card, Target
from ampnn.dataset import Points, write_dataset
from ampnn.files import new_folder
from ampnn.providers import Model
from ampnn.sampling import draw_points
from ampnn.validation import Assessment

_CANDIDATES_PER_POINT = 8
_STANDARD_ERRORS = 2


def meets(target: Target, assessment: Assessment) -> bool:
    """With room for the sample's size, so that fresh points are likely to meet it too."""
    errors = np.abs(assessment.errors)
    return all(
        np.mean(errors <= limit)
        >= min(share + _STANDARD_ERRORS * np.sqrt(share * (1 - share) / len(errors)), 1)
        for share, limit in target.quantiles.items()
    )


def sample_where_uncertain(card: Card, model: Model, count: int, folder: Path) -> None:
    """Write unlabelled points, drawn like the card's but in proportion to the model's error."""
    with new_folder(folder) as partial:
        rng = np.random.default_rng([card.seed, 4, int(model.description.identity, 16)])
        momenta = draw_points(card, _CANDIDATES_PER_POINT * count, rng)[0].momenta
        result = model(momenta)
        sigma = np.where(result.in_domain, result.error / result.value, np.inf)
        # Weighted sampling without replacement: each point's waiting time, at the rate sigma.
        chosen = np.argsort(rng.exponential(size=len(sigma)) / sigma, kind="stable")[:count]
        origin = {"refines": model.description.identity}
        write_dataset(partial, card.process, Points(momenta[chosen]), origin)
