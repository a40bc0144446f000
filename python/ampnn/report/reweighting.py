"""The report of `ampnn reweight`."""

from pathlib import Path

from ampnn.report.figures import Plot, new_axes, styled
from ampnn.report.page import write_page
from ampnn.reweighting.tally import Tally


@styled
def _fraction_plot(tally: Tally, scale: str) -> Plot:
    """After Figures 4 and 9 of arXiv:2106.09474."""
    axes = new_axes(xscale=scale, xlabel="fraction of events reweighted")
    axes.set_ylabel("cross section / fully corrected")
    for criterion, (fractions, values) in tally.curves().items():
        shown = (fractions > 0) | (scale == "linear")
        axes.plot(fractions[shown], values[shown] / values[-1], label=criterion)
    value, error = tally.cross_sections()[1]
    # The band would flatten the curves of a model that is far better than the sample's size shows.
    low, high = axes.get_ylim()
    band = error / abs(value) if value else 0
    axes.axhspan(1 - band, 1 + band, color="0.9", zorder=0, label="Monte Carlo error")
    axes.set_ylim(max(min(low, 1 - band), 2 * low - high), min(max(high, 1 + band), 2 * high - low))
    axes.set_xlim(0 if scale == "linear" else None, 1)
    axes.legend()
    return Plot.of(f"Cross section against the fraction reweighted ({scale} axis)", axes)


def write_reweighting(page: Path, source: Path, target: Path, tally: Tally) -> None:
    plots = [_fraction_plot(tally, scale) for scale in ("linear", "log")]
    write_page(page, "reweighting.html", source=source, target=target, tally=tally, plots=plots)
