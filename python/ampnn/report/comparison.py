"""YODA files side by side."""

from dataclasses import dataclass
from pathlib import Path

from scipy.special import chdtrc

from ampnn._core import AmpnnError
from ampnn.histograms import Histogram, YodaFile, chi_squared, divide
from ampnn.progress import progress_bar
from ampnn.report.histogram_plots import Curve, histogram_plot, short_name
from ampnn.report.page import write_page


@dataclass(frozen=True)
class Verdict:
    histogram: str
    file: str
    result: str


def _judge(reference: Histogram, other: Histogram, independent: bool) -> str:
    if not other.has_bins_of(reference):
        return "the bins differ"
    if not independent:
        return "no chi-squared: the samples are not independent"
    total, bins = chi_squared(reference, other)
    if bins == 0:
        return "too few entries"
    return f"chi-squared {total:.1f} for {bins} bins, p = {chdtrc(bins, total):.2g}"


def _counterpart(file: YodaFile, path: str) -> str | None:
    """The same path, or else the one histogram that differs only in the analysis's options."""
    if path in file.paths:
        return path
    matches = [other for other in file.paths if short_name(other) == short_name(path)]
    return matches[0] if len(matches) == 1 else None


def compare(paths: list[Path], page: Path, correlated: bool = False) -> list[Verdict]:
    """Compare each file with the first."""
    if len(paths) < 2:
        raise AmpnnError("comparing needs at least two YODA files")
    files = [YodaFile(path) for path in paths]
    distinct_names = len({path.name for path in paths}) == len(paths)
    labels = [path.name if distinct_names else str(path) for path in paths]
    first = files[0]
    for file, label in zip(files[1:], labels[1:], strict=True):
        if not any(_counterpart(file, path) for path in first.paths):
            raise AmpnnError(f"'{label}' has no histogram in common with '{labels[0]}'")
    independent = [not (correlated or file.has_events_of(first)) for file in files]

    plots, verdicts = [], []
    with progress_bar("compare", len(first.paths), "plots") as bar:
        for path in first.paths:
            bar.update()
            reference = first.histogram(path)
            curves, found = [], []
            for file, label, is_independent in zip(files, labels, independent, strict=True):
                if (match := _counterpart(file, path)) is None:
                    found.append(Verdict(short_name(path), label, "missing"))
                    continue
                other, ratio = file.histogram(match), None
                if other.has_bins_of(reference):
                    scale = reference.values
                    ratio = divide(other.values, scale), divide(other.errors, abs(scale))
                curves.append(Curve(label, other, ratio))
                if file is not first:
                    result = _judge(reference, other, is_independent)
                    options = "" if match == path else " (with other analysis options)"
                    found.append(Verdict(short_name(path), label, result + options))
            verdicts += found
            if len(curves) > 1 and any(curve.histogram.values.any() for curve in curves):
                note = "; ".join(f"{verdict.file}: {verdict.result}" for verdict in found)
                plots.append(histogram_plot(path, curves, "ratio to first", 1, note))
    write_page(page, "comparison.html", labels=labels, verdicts=verdicts, plots=plots)
    return verdicts
