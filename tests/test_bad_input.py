"""Limits, and seeded damage to each kind of file: the answer is right, or a clear error."""

import html
import json
import random
import re
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import ampnn
from ampnn import AmpnnError, _core
from ampnn.card import read_card
from ampnn.dataset import Dataset, read_shard, write_shard
from ampnn.simulation.cards import run_card
from support import DATA, ROOT, edit_model, read_model, run

PROCESS = "process: g g -> a a g\n"


def mutants(text, words, count):
    """With a few spans replaced by words, by other parts of the text, or by nothing."""
    rng = random.Random(0)
    for _ in range(count):
        mutant = text
        for _ in range(rng.randint(1, 3)):
            at, source = rng.randrange(len(mutant)), rng.randrange(len(text))
            new = rng.choice([rng.choice(words), text[source : source + 8], ""])
            mutant = mutant[:at] + new + mutant[at + rng.choice([0, 1, 4]) :]
        yield mutant


def alias_bomb():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join(["k0: &k0 x", *levels, "process: *k11"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("#" * (1 << 20) + "\n", "limited to 1 MiB", id="large"),
        pytest.param("seed: " + "[" * 100_000, "16 levels of nesting", id="deep"),
        pytest.param("seed: [" + "1," * 100_000 + "]", "10,000 values", id="long"),
        pytest.param(alias_bomb(), "10,000 values", id="aliases"),
        pytest.param("process: " + "g " * 3000, "4,096 characters", id="value"),
        ("a: &a [[[[[[[[[[1]]]]]]]]]]\nb: [[[[[[[[[[*a]]]]]]]]]]", "16 levels of nesting"),
        ("process: &a [*a]", "inside its own anchor"),
        ('process: "g g -> a a \\ud800"', "not text"),
        (PROCESS + 'model: "a\\0b"', "not text"),
        (PROCESS + "seed: !!python/object/apply:os.getpid []", "could not determine a constructor"),
        (PROCESS + "seed: !!bool maybe", "not a YAML card"),
    ],
)
def test_cards_past_the_limits(text, cause, tmp_path):
    (tmp_path / "card.yaml").write_text(text)
    with pytest.raises(AmpnnError, match=cause):
        read_card(tmp_path / "card.yaml")


@pytest.mark.parametrize("name", ["diphoton-jet", "ee-3jets", "higgs-2jets"])
def test_a_damaged_card_is_refused_or_gives_sherpa_only_numbers_and_names(name, tmp_path):
    words = [*"[]{}:,;#&*!|>'\"\n\t-~%$", "1e999", ".nan", "!!set ", "!!binary ", "<<: ", " TeV"]
    text = re.sub("#.*", "", (ROOT / "examples" / f"{name}.yaml").read_text())
    accepted = 0
    for mutant in mutants(text, words, 700):
        (tmp_path / "card.yaml").write_text(mutant)
        try:
            card = read_card(tmp_path / "card.yaml")
        except AmpnnError:
            continue
        accepted += 1
        assert not re.search(r"[#!$&|%']|\bnan\b|\binf\b", run_card(card, "model"))
    assert 20 < accepted < 500


def test_a_cards_text_stays_text(tmp_path):
    name = """a b; EVENTS 5 #$(touch x) `touch x` <img src=x> $\\frac$ "'.ampnn"""
    shutil.copy(ROOT / "models" / "diphoton-0j.ampnn", tmp_path / name)
    generation = {"events": 20, "integration_error": 0.05, "exact_weights": False}
    card = {"process": "g g -> a a", "model": name, "generation": generation}
    (tmp_path / "my card.yaml").write_text(json.dumps(card))
    run("ampnn", "run", "my card.yaml", cwd=tmp_path)
    folder = tmp_path / "runs" / "my card"
    page = (folder / "report.html").read_text("utf-8")
    assert "<img src=x>" not in page
    assert name.replace("'", "''") in html.unescape(page)  # as YAML quotes it
    assert "touch" not in next(folder.glob("events-*/sherpa/Run.dat")).read_text()
    assert not list(tmp_path.rglob("x"))


@pytest.mark.parametrize("seed", sorted(ROOT.glob("fuzz/seeds/*.lh")), ids=lambda path: path.stem)
def test_a_damaged_order_is_refused_or_signed_for_good(seed, olp, tmp_path):
    text = re.sub(r".*(Error|\| 2|AmpnnReweight|AmpnnExact).*\n", "", seed.read_text())
    contract, accepted = tmp_path / "contract.lh", 0
    for mutant in mutants(text, [*"|#\n\r\t[]=-", "->", " 21", "2147483648", "nan", "\0"], 300):
        if olp.sign(mutant, contract) == 1:
            accepted += 1
            assert olp.start(contract.read_text()) == 1, olp.error
        else:
            assert olp.error.startswith("order file")
    assert 0 < accepted < 150


def test_an_order_of_too_many_processes_loads_no_model(olp):
    assert olp.start("Extra AmpnnModel absent.ampnn\n" + "21 21 -> 22 22\n" * 1001) == 0
    assert "limited to 1000 processes" in olp.error


def test_models_past_the_limits(tmp_path):
    path = tmp_path / "model.ampnn"
    with path.open("wb") as file:
        file.truncate((256 << 20) + 1)
    with pytest.raises(AmpnnError, match="limit of 256 MiB"):
        ampnn.load(path)
    edit_model(DATA / "format-1.ampnn", path, provenance=json.loads("[" * 40 + "]" * 40))
    with pytest.raises(AmpnnError, match="nested too deeply"):
        ampnn.load(path)


@pytest.mark.parametrize("method", ["precise", "fks", "virtual", "antenna"])
def test_a_model_with_any_tensor_reshaped_is_refused(method, tmp_path):
    source, rng = DATA / f"format-2-{method}.ampnn", np.random.default_rng(0)
    for name, tensor in read_model(source)[0].items():
        shape = np.array(tensor.shape)
        shape[rng.integers(len(shape))] += 1
        edit_model(source, tmp_path / "model", {name: np.ones(shape, tensor.dtype)})
        with pytest.raises(AmpnnError, match="cannot load the model file"):
            ampnn.load(tmp_path / "model")


@pytest.mark.parametrize("flavours", [2**32 + 5, 5.5, -1e300, "5"])
def test_a_models_whole_numbers_are_not_rounded_or_wrapped(flavours, tmp_path):
    path = edit_model(DATA / "format-1.ampnn", tmp_path / "model", light_flavours=flavours)
    with pytest.raises(AmpnnError, match="header is corrupt"):
        ampnn.load(path)


def test_a_stray_tensor_stops_an_export(tmp_path):
    stray = {"stray.layer.0.weight": np.ones(3, "f4")}
    with pytest.raises(AmpnnError, match="wrong shape"):
        _core.export_onnx(str(edit_model(DATA / "format-1.ampnn", tmp_path / "model", stray)))


@pytest.fixture
def shard(tmp_path):
    return shutil.copytree(DATA / "format-1-dataset", tmp_path / "points") / "shard-00000.parquet"


def test_a_damaged_shard_never_gives_other_points(shard):
    original, expected = shard.read_bytes(), Dataset(shard.parent).labelled()[0]
    rng, refused = np.random.default_rng(0), 0
    for position in rng.integers(len(original), size=1500):
        damaged = bytearray(original)
        damaged[position] ^= 1 << rng.integers(8)
        shard.write_bytes(damaged)
        try:
            points = Dataset(shard.parent).labelled()[0]
        except AmpnnError:
            refused += 1
            continue
        assert_array_equal(points.momenta, expected.momenta)
        assert_array_equal(points.value, expected.value)
    assert refused > 700


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"points": 10**12, "shards": 2 * 10**9}, "limit of 100,000,000 points"),
        ({"shards": 10**12}, "is corrupt"),
        ({"points": 19}, "is corrupt"),
        ({"process": "g g -> a a"}, "is corrupt"),
        ({"process": ["g"]}, "is corrupt"),
        ({"labels": None}, "is corrupt"),
        ({"origin": {"deep": json.loads("[" * 300 + "]" * 300)}}, "is corrupt"),
    ],
)
def test_shards_that_contradict_themselves(change, cause, shard):
    points, metadata = read_shard(shard)
    write_shard(shard, points, metadata | change)
    with pytest.raises(AmpnnError, match=cause):
        Dataset(shard.parent)


def test_shards_past_the_limits(shard):
    table = pq.read_table(shard)
    zeros = pa.FixedSizeListArray.from_arrays(np.zeros(20 << 17), 1 << 17)
    pq.write_table(table.set_column(0, "momenta", zeros), shard, compression="zstd")
    assert shard.stat().st_size < 100_000
    with pytest.raises(AmpnnError, match="is corrupt"):
        Dataset(shard.parent)
    shard.write_bytes(bytes(5 << 20))
    with pytest.raises(AmpnnError, match="limit of 4 MiB"):
        Dataset(shard.parent)
