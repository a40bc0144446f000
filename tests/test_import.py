"""Datasets from arrays and tables."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import AmpnnError
from ampnn.dataset import Dataset
from ampnn.importing.arrays import import_arrays
from ampnn.labelling import label
from kinematics import FAULTS, diphoton, points, points_of
from support import DATA, refusal, run

PROCESS = diphoton(1)
NAMES = [f"{part}{leg}" for leg in range(1, 6) for part in ("E", "px", "py", "pz")] + ["value"]
ENERGY_LAST = [4 * leg + part for leg in range(5) for part in (1, 2, 3, 0)] + [20]


@pytest.fixture(scope="module")
def arrays():
    momenta = points(1, 30)
    return {"momenta": momenta, "value": ampnn.exact(PROCESS)(momenta).value}


def test_import(arrays, tmp_path):
    np.savez(tmp_path / "in.npz", Momenta=arrays["momenta"], value=arrays["value"][:, None] * 2 * 8)
    command = ["import", "in.npz", "--process", "21 21 -> 22 22 21", "-o", "out"]
    assert "16 times the built-in amplitude" in refusal(*command, cwd=tmp_path)
    run("ampnn", *command, "--factor", 0.5, "--alpha-s", 0.236, cwd=tmp_path)
    imported, value = Dataset(tmp_path / "out").labelled()
    assert_array_equal(imported.momenta, arrays["momenta"])
    assert_allclose(value, arrays["value"], rtol=1e-14)
    assert "'out' already exists" in refusal(*command, cwd=tmp_path)


def test_import_of_momenta_alone(arrays, tmp_path):
    np.savez(tmp_path / "in.npz", momenta=arrays["momenta"])
    import_arrays(tmp_path / "in.npz", PROCESS, tmp_path / "out")
    label(Dataset(tmp_path / "out"))
    assert_array_equal(Dataset(tmp_path / "out").labelled()[1], arrays["value"])


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        *(("momenta", spoil, f"point 0: .*{cause}") for cause, spoil in FAULTS.items()),
        ("momenta", lambda p: p[:, :4], r"shape \(30, 4, 4\), but .* needs \(points, 5, 4\)"),
        ("momenta", lambda p: p[:, [0, 1, 4, 2, 3]], "check the order of the legs"),
        ("momenta", lambda p: p.astype(object), "cannot be read"),
        ("value", lambda v: v[1:], "there are 30 points"),
        ("value", lambda v: np.where(np.arange(30) == 7, np.nan, v), "point 7: the value is nan"),
        ("value", lambda v: -v, "it is positive"),
    ],
)
def test_refused_imports(name, spoil, cause, arrays, tmp_path):
    np.savez(tmp_path / "in.npz", **arrays | {name: spoil(arrays[name])})
    with pytest.raises(AmpnnError, match=f"^cannot import '.*in.npz': .*{cause}"):
        import_arrays(tmp_path / "in.npz", PROCESS, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in.npz"]


def text_of(table, names=NAMES, separator=",", number="{:.17e}".format):
    rows = [names] * bool(names) + [map(number, row) for row in table]
    return "".join(separator.join(row) + "\n" for row in rows)


def fortran(number):
    return f"{number:25.17E}".replace("E", "D")


def with_column(table, column, position=None):
    return np.insert(table, table.shape[1] if position is None else position, column, axis=1)


SAVED_AS = {
    "clean": text_of,
    "titles and blank rows": lambda t: "Run 7, 5 legs\n\n" + text_of(t).replace("\n", "\n,,\n\n"),
    "CRLF and a byte-order mark": lambda t: "\ufeff" + text_of(t).replace("\n", "\r\n"),
    "semicolons": lambda t: text_of(t, separator=";"),
    "decimal commas": lambda t: text_of(t, separator=";").replace(".", ","),
    "quoted decimal commas": lambda t: text_of(t, number=lambda x: f'"{x:.17e}"'.replace(".", ",")),
    "tabs and units": lambda t: text_of(t, [f"{n.upper()} [GeV]" for n in NAMES], "\t"),
    "Fortran": lambda t: text_of(t, None, " ", fortran),
    "Fortran with commas": lambda t: "# " + text_of(t, NAMES, ", ", fortran),
    "trailing separators": lambda t: text_of(t).replace("\n", ",\n"),
    "a row of units": lambda t: text_of(t).replace("\n", "\n" + "GeV," * 20 + "\n", 1),
    "a column of text": lambda t: text_of(t).replace("\n", ",checked\n"),
    "joined files": lambda t: text_of(t[:9]) + text_of(t[9:]),
    "reversed columns": lambda t: text_of(t[:, ::-1], NAMES[::-1]),
    "energy last": lambda t: text_of(t[:, ENERGY_LAST], None),
    "value first": lambda t: text_of(np.roll(t, 1, axis=1), None, " "),
    "masses": lambda t: text_of(np.insert(t, range(4, 21, 4), 0, axis=1), None),
    "an index": lambda t: text_of(with_column(t, range(30), 0), ["", *NAMES]),
    "numbered columns": lambda t: text_of(t, list(map(str, range(21)))),
    "a weight too": lambda t: text_of(with_column(t, 0.5), [*NAMES[:-1], "|M|^2", "weight"]),
}


@pytest.fixture
def table(arrays):
    return np.column_stack([arrays["momenta"].reshape(30, -1), arrays["value"]])


def imported(source, **options):
    import_arrays(source, PROCESS, source.parent / "out", **options)
    drawn, value = Dataset(source.parent / "out").labelled()
    return np.column_stack([drawn.momenta.reshape(len(value), -1), value])


@pytest.mark.parametrize("form", SAVED_AS)
def test_tables_as_people_save_them(form, table, tmp_path):
    (tmp_path / "in.txt").write_bytes(SAVED_AS[form](table).encode())
    assert_array_equal(imported(tmp_path / "in.txt"), table)


def test_npy_files(arrays, table, tmp_path):
    for name, array in {
        "a/table": table,
        "b/momenta": arrays["momenta"][..., [1, 2, 3, 0]],
        "b/value": arrays["value"],
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, array)
    assert_array_equal(imported(tmp_path / "a/table.npy"), table)
    assert_array_equal(imported(tmp_path / "b/momenta.npy", values=tmp_path / "b/value.npy"), table)


def test_a_running_coupling_column(table, tmp_path):
    alpha_s = np.linspace(0.1, 0.13, 30)
    running = np.column_stack([table[:, :-1], table[:, -1] * (alpha_s / 0.118) ** 3, alpha_s])
    (tmp_path / "in.csv").write_text(text_of(running, [*NAMES, "alpha_s"]))
    assert_allclose(imported(tmp_path / "in.csv"), table, rtol=1e-14)


def test_an_ambiguous_value_column(table, tmp_path):
    (tmp_path / "in.csv").write_text(text_of(with_column(table, 0.5, 20), None))
    with pytest.raises(AmpnnError, match="ambiguous which of the columns 21, 22 holds"):
        imported(tmp_path / "in.csv")
    assert_array_equal(imported(tmp_path / "in.csv", value_column="22"), table)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-200], r"line 31, column \d+: '.*' is not a number"),
        (lambda text: text.replace("e+0", "x+0", 1), "line 2, column 1: '.*x.*' is not"),
        (lambda text: re.sub(r"\n[^,]*", "\n#DIV/0!", text, count=1), "line 2, column 1: '#DIV"),
        (lambda text: text + "total,30\n", "line 32, column 1: 'total'"),
        (lambda text: text.split("\n")[0], "no row of 20 or more numbers"),
        (lambda text: text.replace("value", "weight"), r"columns 21 \(weight\) holds"),
    ],
)
def test_refused_tables(spoil, cause, table, tmp_path):
    (tmp_path / "in.csv").write_text(spoil(text_of(table)))
    with pytest.raises(AmpnnError, match=cause):
        imported(tmp_path / "in.csv")


def test_the_spot_check_names_what_it_finds(tmp_path):
    def cause(name, process=PROCESS):
        return refusal("import", DATA / name, "--process", process, "-o", tmp_path / "out")

    assert cause("njet_diphoton_1j.csv").endswith(
        "2 times the built-in amplitude, as if they lacked the symmetry factor; correct them with "
        "--factor 0.5"
    )
    assert 'fit --process "21 21 -> 22 22 21"' in cause("madloop_diphoton_1j.csv", "g g > g a a")
    assert 'fit --process "21 21 -> 22 22 21 [mt=173]"' in cause("madloop_diphoton_top_1j.csv")


def test_a_normalisation_that_cannot_be_checked_is_stated(tmp_path):
    np.savez(tmp_path / "in.npz", momenta=points_of("g g -> H g", 5), value=np.ones(5))
    command = ["import", "in.npz", "--process", "g g -> H g", "-o", "out"]
    assert "the values are taken to be averaged" in run("ampnn", *command, cwd=tmp_path).stdout
