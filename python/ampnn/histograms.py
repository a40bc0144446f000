"""One-dimensional histograms from YODA files, and the statistics of comparing them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats

EXACT_WEIGHT = "Exact"
DIFFERENCE_WEIGHT = "ExactMinusSurrogate"
# A bin in which a sample expects fewer entries than this has no Gaussian error.
_MIN_ENTRIES = 5


@dataclass(frozen=True)
class Histogram:
    """Values are densities, and NaN where a bin has none."""

    low: Floats
    high: Floats
    values: Floats
    errors: Floats

    def has_bins_of(self, other: "Histogram") -> bool:
        return len(self.low) == len(other.low) and bool(
            np.allclose([self.low, self.high], [other.low, other.high], rtol=1e-5)
        )

    def weight_per_entry(self) -> Floats:
        """What one more entry would add to each bin, judging by the histogram as a whole."""
        width = self.high - self.low
        total = np.nansum(np.abs(self.values) * width)
        return np.asarray(np.nansum((self.errors * width) ** 2) / (total or np.inf) / width)


def divide(numerator: Floats, denominator: Floats) -> Floats:
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))


class YodaFile:
    def __init__(self, path: Path) -> None:
        try:
            import yoda
        except ImportError:
            raise AmpnnError("reading histograms needs YODA: install conda-forge's rivet") from None
        path.stat()
        try:
            self._objects: dict[str, Any] = yoda.read(str(path))
        except Exception as error:  # YODA raises nothing more specific
            raise AmpnnError(f"cannot read '{path}' as YODA: {error}") from None
        # Reference data has the paths of its analysis, under /REF.
        self._objects = {key.removeprefix("/REF"): item for key, item in self._objects.items()}
        self.paths = [
            key
            for key, item in self._objects.items()
            if not key.startswith(("/RAW/", "/TMP/"))
            and "/_" not in key
            and not key.endswith("]")
            and item.type() in ("Histo1D", "Estimate1D", "Scatter2D")
        ]
        if not self.paths:
            raise AmpnnError(f"'{path}' holds no one-dimensional histogram")

    def histogram(self, path: str, weight: str | None = None) -> Histogram:
        item = self._objects[path if weight is None else f"{path}[{weight}]"]
        points = item.mkScatter().points()
        rows = [(p.xMin(), p.xMax(), p.y(), p.yErrAvg()) for p in points]
        return Histogram(*np.array(rows, dtype=float).reshape(-1, 4).T)

    def weights(self, path: str) -> list[str]:
        """The names of a histogram's weight variations."""
        return [key[len(path) + 1 : -1] for key in self._objects if key.startswith(f"{path}[")]

    def _raw_sums(self, path: str, weight: str | None = None) -> tuple[Floats, Floats] | None:
        """The unscaled sums of weights and of squared weights in each bin."""
        item = self._objects.get(f"/RAW{path}" if weight is None else f"/RAW{path}[{weight}]")
        if item is None or item.type() != "Histo1D":
            return None
        sums, squares = np.array([(b.sumW(), b.sumW2()) for b in item.bins()]).T
        return sums, squares

    def has_events_of(self, other: "YodaFile") -> bool:
        """Whether the two files were filled from the same events, perhaps with other weights."""

        def entries(file: YodaFile, path: str) -> list[float]:
            item = file._objects.get(f"/RAW{path}")
            is_histogram = item is not None and item.type() == "Histo1D"
            return [b.numEntries() for b in item.bins()] if is_histogram else []

        shared = [(entries(self, p), entries(other, p)) for p in self.paths if p in other.paths]
        filled = [(a, b) for a, b in shared if np.count_nonzero(a) > 1]
        return bool(filled) and all(a == b for a, b in filled)

    def paired_ratio(self, path: str) -> tuple[Floats, Floats]:
        """Surrogate / exact on the same events, with the error left once they fluctuate together.

        The error is NaN for a histogram that the analysis has done more with than scale.
        """
        final = divide(self.histogram(path).values, self.histogram(path, EXACT_WEIGHT).values)
        raw = [self._raw_sums(path, weight) for weight in (None, EXACT_WEIGHT, DIFFERENCE_WEIGHT)]
        surrogate, exact, difference = raw
        if surrogate and exact and difference and len(exact[0]) == len(final):
            # With d = exact - surrogate, the variance is sum (d - shift exact)^2 / (sum exact)^2.
            shift = divide(difference[0], exact[0])
            cross = (exact[1] + difference[1] - surrogate[1]) / 2
            variance = difference[1] - 2 * shift * cross + shift**2 * exact[1]
            if np.allclose(1 - shift, final, rtol=1e-4, atol=0, equal_nan=True):
                return 1 - shift, divide(np.sqrt(np.maximum(variance, 0)), np.abs(exact[0]))
        return final, np.full_like(final, np.nan)


def chi_squared(a: Histogram, b: Histogram) -> tuple[float, int]:
    """For independent samples: the chi-squared, and the number of bins that enter it.

    An empty bin has no error of its own, and gets the one that the other sample leads it to expect.
    """
    step_a, step_b = a.weight_per_entry(), b.weight_per_entry()
    variance_a = np.where(a.values == 0, np.abs(b.values) * step_a, a.errors**2)
    variance_b = np.where(b.values == 0, np.abs(a.values) * step_b, b.errors**2)
    variance = variance_a + variance_b
    larger = np.maximum(np.abs(a.values), np.abs(b.values))
    used = (variance > 0) & (larger**2 >= _MIN_ENTRIES * variance)
    return float(np.sum((a.values - b.values)[used] ** 2 / variance[used])), int(used.sum())
