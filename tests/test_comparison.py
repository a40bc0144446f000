import numpy as np
import pytest
import yoda
from numpy.testing import assert_allclose

from ampnn.histograms import DIFFERENCE_WEIGHT, EXACT_WEIGHT, Histogram, YodaFile, chi_squared
from support import refusal, run

EDGES = np.linspace(0, 6, 13)


def write_yoda(path, values, name="/TEST/x", edges=EDGES, **weights):
    """As Rivet writes it: raw sums, and a finished histogram scaled to the number of events."""
    objects = []
    for label, weight in ({"": np.ones(len(values))} | weights).items():
        suffix = f"[{label}]" if label not in ("", "nominal") else ""
        raw = yoda.Histo1D(list(edges), f"/RAW{name}{suffix}")
        for value, w in zip(values, weight, strict=True):
            raw.fill(value, w)
        final = raw.clone()
        final.scaleW(1 / len(values))
        objects += [raw, final.mkEstimate(f"{name}{suffix}")]
    yoda.write(list({item.path(): item for item in objects}.values()), str(path))
    return path


def counted(values):
    counts = np.histogram(values, EDGES)[0]
    return Histogram(EDGES[:-1], EDGES[1:], counts / len(values), np.sqrt(counts) / len(values))


@pytest.mark.parametrize("sizes", [(2000, 2000), (50_000, 500), (500, 50_000), (300, 300)])
def test_chi_squared_has_the_right_mean(sizes):
    """Also with sparse and empty bins in the tail."""
    rng = np.random.default_rng(0)
    results = [
        chi_squared(*(counted(rng.exponential(0.6, rng.poisson(size))) for size in sizes))
        for _ in range(300)
    ]
    total, bins = np.sum(results, axis=0)
    # Dividing by the number of events removes one degree of freedom.
    assert total / (bins - len(results)) == pytest.approx(1, abs=0.12)


def test_chi_squared_sees_an_empty_region():
    values = np.random.default_rng(0).uniform(0, 6, 1200)
    first, second = counted(values), counted(values)
    second.values[6:] = second.errors[6:] = 0
    total, bins = chi_squared(first, second)
    assert bins == 12
    assert total > 200


def test_paired_errors_match_resampling(tmp_path):
    rng = np.random.default_rng(1)
    values, surrogate = rng.uniform(0, 6, 6000), rng.exponential(1, 6000)
    exact = surrogate * (1 + 2e-6 * values + rng.normal(0, 1e-5, 6000))
    weights = {"nominal": surrogate, EXACT_WEIGHT: exact, DIFFERENCE_WEIGHT: exact - surrogate}
    ratio, error = YodaFile(write_yoda(tmp_path / "a.yoda", values, **weights)).paired_ratio(
        "/TEST/x"
    )

    def ratio_of(counts):
        sums = [np.histogram(values, EDGES, weights=w * counts)[0] for w in (surrogate, exact)]
        return sums[0] / sums[1]

    assert_allclose(ratio - 1, ratio_of(1) - 1, rtol=1e-4)
    resampled = np.std([ratio_of(rng.poisson(1, 6000)) for _ in range(500)], axis=0)
    assert_allclose(error, resampled, rtol=0.15)


def test_compare_command(tmp_path):
    rng = np.random.default_rng(2)
    first = rng.exponential(1, 5000)
    awkward = "<b>$x_{$&.yoda"
    write_yoda(tmp_path / "a.yoda", first)
    write_yoda(tmp_path / awkward, rng.exponential(1, 5000))
    write_yoda(tmp_path / "shifted.yoda", rng.exponential(1.2, 5000))
    write_yoda(tmp_path / "same.yoda", first, nominal=1 + first / 100)
    write_yoda(tmp_path / "coarse.yoda", first, edges=EDGES[::2])
    names = ["a.yoda", awkward, "shifted.yoda", "same.yoda", "coarse.yoda"]
    output = run("ampnn", "compare", *names, "-o", "page.html", cwd=tmp_path).stdout
    results = dict(
        line[8:].split(": ", 1) for line in output.splitlines() if line.startswith("TEST/x")
    )
    assert float(results[awkward].split("p = ")[1]) > 0.01
    assert float(results["shifted.yoda"].split("p = ")[1]) < 1e-6
    assert "not independent" in results["same.yoda"]
    assert results["coarse.yoda"] == "the bins differ"
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("data:image/svg+xml") == 1
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_compare_refusals(tmp_path):
    write_yoda(tmp_path / "a.yoda", [1.0])
    write_yoda(tmp_path / "b.yoda", [1.0], "/OTHER/y")
    (tmp_path / "junk.yoda").write_text("hello")
    for other, cause in [
        ("b.yoda", "no histogram in common"),
        ("junk.yoda", "'junk.yoda'"),
        ("gone.yoda", "'gone.yoda': No such file"),
    ]:
        assert cause in refusal("compare", "a.yoda", other, cwd=tmp_path)
    assert not list(tmp_path.glob("*.html"))
