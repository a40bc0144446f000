"""The running sums of a file's reweighting: cross section, audit and the report's curves."""

from typing import NamedTuple

import numpy as np

from ampnn import _core
from ampnn.arrays import Floats
from ampnn.histograms import divide
from ampnn.reweighting.weights import Outcomes

# Each criterion ranks events by a score up to 1, and takes the lowest first.
_SCORE_EDGES = np.concatenate([[0], np.geomspace(1e-10, 1, 401)[:-1], [np.inf]])
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_LEAST_ERROR = 1e-10
CRITERIA = ("a random fraction", "the most divergent first", "the most uncertain first")


class Running(NamedTuple):
    """For each event of a chunk."""

    trials: Floats
    """Its own, and those of the vetoed events before it."""
    shift: Floats
    relative_error: Floats


def _relative_error(total: Floats, squares: Floats, trials: Floats) -> Floats:
    """Sherpa's estimate."""
    variance = (squares - total**2 / np.maximum(trials, 1)) * trials / np.maximum(trials - 1, 1)
    error = divide(np.sqrt(np.maximum(variance, 0)), np.abs(total))
    return np.where((trials > 1) & np.isfinite(error), error, 1)


class Tally:
    def __init__(self, policy: _core.Policy, may_stop: bool) -> None:
        self.policy = policy
        self.audit = _core.Audit(policy, may_stop)
        self.notes: set[str] = set()
        self.events = self.kept = 0
        self.largest_weight = 0.0
        # Of trials, old weights, their squares, new weights and their squares.
        self._sums = np.zeros(5)
        # Like Sherpa's, the results leave out whatever was vetoed after the last kept event.
        self._sums_at_last_kept = self._sums
        self._counts = np.zeros((len(CRITERIA), len(_SCORE_EDGES) - 1))
        self._shifts = np.zeros_like(self._counts)

    def add(self, outcomes: Outcomes, weight: Floats, trials: Floats) -> Running:
        self.audit.add(outcomes, weight)
        self._add_to_curves(outcomes, weight)
        correction = outcomes["correction"]
        new = weight * correction["factor"] * correction["thinning"]
        terms = np.column_stack([trials, weight, weight**2, new, new**2])
        # Summed in order, so that the last digits do not depend on the chunks.
        sums = np.cumsum(np.vstack([self._sums, terms]), axis=0)[1:]
        kept = np.flatnonzero(correction["thinning"])
        all_trials, old_total, _, total, squares = sums.T
        carried = np.zeros_like(trials)
        carried[kept] = np.diff(all_trials[kept], prepend=self._sums_at_last_kept[0])
        self._sums = sums[-1]
        if len(kept):
            self._sums_at_last_kept = sums[kept[-1]]
        self.events += len(outcomes)
        self.kept += len(kept)
        self.largest_weight = max(self.largest_weight, np.abs(new).max())
        shift = np.nan_to_num(divide(total, old_total), nan=1)
        return Running(carried, shift, _relative_error(total, squares, all_trials))

    def _add_to_curves(self, outcomes: Outcomes, weight: Floats) -> None:
        correction = outcomes["correction"]
        shift = np.nan_to_num(divide(weight * (correction["ratio"] - 1), correction["probability"]))
        scores = [
            (self.events + 1 + np.arange(len(outcomes))) * _GOLDEN_RATIO % 1,
            outcomes["smallest_y"],
            _LEAST_ERROR / np.maximum(outcomes["error"], _LEAST_ERROR),
        ]
        for index, score in enumerate(scores):
            bins = np.digitize(score, _SCORE_EDGES[1:-1])
            self._counts[index] += np.bincount(bins, minlength=self._counts.shape[1])
            self._shifts[index] += np.bincount(bins, shift, self._counts.shape[1])

    def cross_sections(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """Before and after, in pb with Monte Carlo errors."""
        trials, totals, squares = (self._sums_at_last_kept[part] for part in (0, [1, 3], [2, 4]))
        values = totals / np.maximum(trials, 1)
        errors = np.abs(values) * _relative_error(totals, squares, trials)
        return (values[0], errors[0]), (values[1], errors[1])

    def curves(self) -> dict[str, tuple[Floats, Floats]]:
        """For each criterion, fractions of the events, and the cross section in pb if those alone
        had their exact weights. Each evaluated event stands for 1 / p like it."""
        fractions = np.cumsum(self._counts, axis=1) / self.events
        values = (self._sums[1] + np.cumsum(self._shifts, axis=1)) / self._sums[0]
        return dict(zip(CRITERIA, zip(fractions, values, strict=True), strict=True))

    def summary(self) -> str:
        before, after = (f"{value:.5e} +- {error:.1e}" for value, error in self.cross_sections())
        lines = [*sorted(self.notes), self.audit.summary("").rstrip()]
        return "\n".join([*lines, f"cross section: {before} pb before, and {after} pb after"])
