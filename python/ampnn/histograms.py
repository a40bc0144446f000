"""One-dimensional histograms from YODA files, and the statistics of comparing them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ampnn._core import AmpnnError
from ampnn.arrays import Floats

EXACT_WEIGHT = "Exact"
SURROGATE_WEIGHT = "NNSurrogate"
DIFFERENCE_WEIGHT = "ExactMinusSurrogate"
REPLICA_PREFIX = "NNReplica"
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
        """What one more entry would add to a bin; for an empty one, judging by all the others."""
        width = self.high - self.low
        total = np.nansum(np.abs(self.values) * width)
        typical = np.nansum((self.errors * width) ** 2) / (total or np.inf) / width
        return np.where(self.values == 0, typical, divide(self.errors**2, np.abs(self.values)))


def divide(numerator: Floats, denominator: Floats) -> Floats:
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))


def _variation(path: str, weight: str | None) -> str:
    return path if weight is None else f"{path}[{weight}]"


def yoda_module() -> Any:
    try:
        import yoda
    except ImportError:
        raise AmpnnError("reading histograms needs YODA: install conda-forge's rivet") from None
    return yoda


class YodaFile:
    def __init__(self, path: Path) -> None:
        yoda = yoda_module()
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
        item = self._objects[_variation(path, weight)]
        points = item.mkScatter().points()
        rows = [(p.xMin(), p.xMax(), p.y(), p.yErrAvg()) for p in points]
        return Histogram(*np.array(rows, dtype=float).reshape(-1, 4).T)

    def weights(self, path: str) -> list[str]:
        """The names of a histogram's weight variations."""
        return [key[len(path) + 1 : -1] for key in self._objects if key.startswith(f"{path}[")]

    def surrogate_weight(self, path: str) -> str | None:
        """Without reweighting it is the nominal one."""
        return SURROGATE_WEIGHT if SURROGATE_WEIGHT in self.weights(path) else None

    def replica_band(self, path: str) -> Floats | None:
        """The root mean square of the replicas' relative shifts in each bin, if there are any."""
        names = [name for name in self.weights(path) if name.startswith(REPLICA_PREFIX)]
        if not names:
            return None
        replicas = np.array([self.histogram(path, name).values for name in names])
        shifts = divide(replicas, self.histogram(path).values) - 1
        return np.asarray(np.sqrt(np.mean(shifts**2, axis=0)))

    def band_pulls(self, path: str) -> Floats:
        """(surrogate / exact - 1) over the replicas' band, in the bins that have both."""
        band = self.replica_band(path)
        if band is None or EXACT_WEIGHT not in self.weights(path):
            return np.empty(0)
        pulls = divide(self.paired_ratio(path)[0] - 1, band)
        return pulls[np.isfinite(pulls)]

    def _raw_bins(self, path: str, weight: str | None = None) -> list[Any]:
        """The bins as they were filled, before any scaling; none if the file lacks them."""
        item = self._objects.get("/RAW" + _variation(path, weight))
        return item.bins() if item is not None and item.type() == "Histo1D" else []

    def has_events_of(self, other: "YodaFile") -> bool:
        """Whether the two files were filled from the same events, perhaps with other weights."""
        entries = [
            [[b.numEntries() for b in file._raw_bins(path)] for file in (self, other)]
            for path in self.paths
            if path in other.paths
        ]
        telling = [(ours, theirs) for ours, theirs in entries if np.count_nonzero(ours) > 1]
        return bool(telling) and all(ours == theirs for ours, theirs in telling)

    def paired_ratio(self, path: str) -> tuple[Floats, Floats]:
        """Surrogate / exact on the same events, with the error left once they fluctuate together.

        The error is NaN for a histogram that the analysis has done more with than scale.
        """
        weights = (self.surrogate_weight(path), EXACT_WEIGHT, DIFFERENCE_WEIGHT)
        final = divide(*(self.histogram(path, weight).values for weight in weights[:2]))
        raw = [self._raw_bins(path, weight) for weight in weights]
        if all(len(bins) == len(final) for bins in raw):
            _, exact, difference = np.array([[b.sumW() for b in bins] for bins in raw])
            surrogate2, exact2, difference2 = np.array([[b.sumW2() for b in bins] for bins in raw])
            # With d = exact - surrogate, the variance is sum (d - shift exact)^2 / (sum exact)^2.
            shift = divide(difference, exact)
            cross = (exact2 + difference2 - surrogate2) / 2
            variance = difference2 - 2 * shift * cross + shift**2 * exact2
            if np.allclose(1 - shift, final, rtol=1e-4, atol=0, equal_nan=True):
                return 1 - shift, divide(np.sqrt(np.maximum(variance, 0)), np.abs(exact))
        return final, np.full_like(final, np.nan)


def chi_squared(a: Histogram, b: Histogram) -> tuple[float, int]:
    """For independent samples: the chi-squared, and the number of bins that enter it.

    A bin's own error shrinks when its content fluctuates down, to zero for an empty bin. So both
    variances are those expected at the two samples' pooled value, as in Pearson's test.
    """
    step_a, step_b = a.weight_per_entry(), b.weight_per_entry()
    pooled = divide(np.abs(a.values) * step_b + np.abs(b.values) * step_a, step_a + step_b)
    variance = pooled * (step_a + step_b)
    used = (variance > 0) & (pooled >= _MIN_ENTRIES * np.maximum(step_a, step_b))
    return float(np.sum((a.values - b.values)[used] ** 2 / variance[used])), int(used.sum())
