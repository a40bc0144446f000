"""Reaching a card's target, by labelling more points where a model expects its largest errors."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ampnn.card import AnyCard
from ampnn.card.common import Target
from ampnn.dataset import write_dataset
from ampnn.files import new_folder
from ampnn.providers import Model
from ampnn.sampling import draw_points
from ampnn.validation import Assessment, error_unit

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


def error_power(target: Target) -> float:
    """Points in proportion to the error shrink its tail most, but at the cost of the median."""
    return 1 / 3 if target.error_99 is None else 1


def sample_where_uncertain(card: AnyCard, model: Model, count: int, folder: Path) -> None:
    """Write unlabelled points, drawn like the card's but more often where the error is large."""
    with new_folder(folder) as partial:
        rng = np.random.default_rng([card.seed, 4, int(model.description.identity, 16)])
        points = draw_points(card, _CANDIDATES_PER_POINT * count, rng)[0]
        result = model(points.momenta, points.scales)
        sigma = np.where(result.in_domain, result.error / error_unit(model, result.value), np.inf)
        rate = sigma ** error_power(card.target)
        # Weighted sampling without replacement: the points with the shortest waiting times.
        chosen = np.argsort(rng.exponential(size=len(rate)) / rate, kind="stable")[:count]
        origin = {"refines": model.description.identity}
        write_dataset(partial, card.process, replace(points[chosen], weight=None), origin)
