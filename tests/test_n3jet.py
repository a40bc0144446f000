"""Importing n3jet_diphoton's ensembles. The files here have its format, and random weights."""

import shutil
from itertools import combinations, pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ampnn
from ampnn import AmpnnError, _core
from ampnn.importing.n3jet import import_ensemble, paper_card
from ampnn.sampling import draw_points
from kinematics import diphoton, dot, points
from support import refusal, run

PROCESS, Y_CUT = "21 21 -> 22 22 21", 0.05


def write_network(folder, rng, legs=5, activation="tanh", output=None, mean_pz=0):
    """Returns the function that the files describe."""
    folder.mkdir(parents=True)
    sizes = [4 * legs, 20, 7, 1]
    layers = [(rng.normal(size=(m, n)) / m**0.5, rng.normal(size=n)) for m, n in pairwise(sizes)]
    lines = []
    for weights, bias in layers:
        rows = "\n".join(f"[{' '.join(map(str, row))} ]" for row in [*weights, bias])
        lines += [f"Dense\n{len(weights)} {len(bias)}\n{rows}", f"Activation\n{activation}"]
    text = "".join(f"layer {i} {line}\n" for i, line in enumerate(lines[:-1]))
    (folder / "model.nnet").write_text(f"layers {len(lines) - 1}\n{text}")
    mean, deviation = rng.normal([70, 0, 0, mean_pz]), rng.uniform(30, 80, 4)
    output = output or rng.uniform([1e-5, 1e-7], [2e-5, 1e-6])
    rows = [" ".join(map(str, row)) for row in (mean, deviation, output[:1], output[1:])]
    (folder / "dataset_metadata.dat").write_text("\n".join(rows))

    def network(momenta):
        x = ((momenta - mean) / deviation).reshape(len(momenta), -1)
        for weights, bias in layers[:-1]:
            x = (np.tanh if activation == "tanh" else lambda a: a.clip(0))(x @ weights + bias)
        return output[0] + output[1] * (x @ layers[-1][0] + layers[-1][1])[:, 0]

    return network


def write_fks(folder, **options):
    rng = np.random.default_rng(0)
    names = ["cut_0.02", *(f"pair_0.02_{k}" for k in range(9))]
    replicas = [
        [write_network(folder / str(r) / n, rng, **options) for n in names] for r in range(3)
    ]

    def ensemble(p):
        y = np.min([dot(p[:, i], p[:, j]) for i, j in combinations(range(5), 2)], axis=0)
        divergent = y / dot(p[:, 0], p[:, 1]) < Y_CUT
        assert 0.1 < divergent.mean() < 0.9
        return np.array([
            np.where(divergent, sum(pair(p) for pair in pairs), cut(p)) for cut, *pairs in replicas
        ])  # fmt: skip

    return ensemble


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_every_kernel_reproduces_an_ensemble(activation, tmp_path, monkeypatch):
    momenta = points(1, 100)
    replicas = write_fks(tmp_path / "old", activation=activation)(momenta)
    options = ["--process", PROCESS, "--y-cut", Y_CUT, "--factor", 0.5, "--alpha-s", 0.236]
    run("ampnn", "import", tmp_path / "old", *options, "-o", tmp_path / "new")
    for instruction_set in _core.instruction_sets():
        monkeypatch.setenv("AMPNN_INSTRUCTION_SET", instruction_set)
        result = ampnn.load(tmp_path / "new")(momenta, alpha_s=0.236)
        assert result.in_domain.all()
        ratios = ampnn.load(tmp_path / "new").replica_ratios(momenta)
        assert_allclose(ratios.T - 1, (replicas / replicas.mean(axis=0) - 1) / 3**0.5, atol=1e-6)
        assert_allclose(result.value, replicas.mean(axis=0) / 2, rtol=1e-6)
        assert_allclose(result.error, replicas.std(axis=0) / np.sqrt(3) / 2, rtol=1e-4)


def test_files_as_people_save_them(tmp_path):
    write_fks(tmp_path / "clean")
    shutil.copytree(tmp_path / "clean", tmp_path / "saved" / "clean")
    for path in (tmp_path / "saved").rglob("*.*t"):
        text = path.read_text().upper().replace(" ", "\t").replace("\n", "\r\n\r\n")
        path.write_text(text, "utf-8-sig", newline="")
    (tmp_path / "saved" / "clean" / "notes.txt").write_text("not a replica")
    for folder in (tmp_path, tmp_path / "saved"):
        import_ensemble(folder / "clean", paper_card(PROCESS), folder / "model", Y_CUT, factor=1)
    assert (tmp_path / "model").read_bytes() == (tmp_path / "saved" / "model").read_bytes()


def test_a_model_of_forward_photons_flags_backward_ones(tmp_path):
    write_fks(tmp_path / "old", mean_pz=37)
    import_ensemble(tmp_path / "old", paper_card(PROCESS), tmp_path / "new", Y_CUT, factor=1)
    momenta = points(1, 200)
    inside = ampnn.load(tmp_path / "new")(momenta).in_domain
    assert np.mean(inside == (momenta[:, 2:4, 3] > 0).all(axis=1)) > 0.98


@pytest.mark.parametrize(("normalisation", "is_accepted"), [(4, True), (2, False), (8, False)])
def test_the_published_factor_is_checked(normalisation, is_accepted, tmp_path):
    """A constant is the roughest least-squares fit."""
    momenta = draw_points(paper_card(diphoton(0)), 4000, np.random.default_rng(0))[0].momenta[:2000]
    mean = ampnn.exact(diphoton(0))(momenta).value.mean()
    for name in "01":
        output = (normalisation * mean, 1e-9 * mean)
        write_network(tmp_path / "old" / name, np.random.default_rng(int(name)), 4, output=output)
    arguments = tmp_path / "old", paper_card(diphoton(0)), tmp_path / "new"
    if is_accepted:
        import_ensemble(*arguments)
        assert_allclose(ampnn.load(tmp_path / "new")(momenta).value, mean, rtol=1e-6)
    else:
        with pytest.raises(AmpnnError, match=r"times the exact amplitude; .* with --factor"):
            import_ensemble(*arguments)
        assert not (tmp_path / "new").exists()


def replace(name, old, new):
    def edit(folder):
        path = folder / "1" / "pair_0.02_3" / name
        path.write_text(path.read_text().replace(old, new, 1))

    return edit


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda folder: shutil.rmtree(folder / "2" / "pair_0.02_8"), "1 cut and 8 pair folders"),
        (lambda folder: [shutil.rmtree(folder / r) for r in "01"], "a folder for each replica"),
        (replace("model.nnet", "[", "[1 "), "size does not match its numbers"),
        (replace("model.nnet", "[", "[nan "), "holds NaN"),
        (replace("model.nnet", "[", "[x"), "could not convert"),
        (replace("model.nnet", "tanh", "sigmoid"), "needs tanh or relu"),
        (replace("model.nnet", "Activation", "Dropout"), "unexpected dropout layer"),
        (replace("dataset_metadata.dat", "\n", " 1\n"), "five means and five standard"),
    ],
)
def test_damaged_ensembles(edit, cause, tmp_path):
    write_fks(tmp_path / "old")
    edit(tmp_path / "old")
    with pytest.raises(AmpnnError, match=cause):
        import_ensemble(tmp_path / "old", paper_card(PROCESS), tmp_path / "new", Y_CUT)


def test_wrong_options(tmp_path):
    write_fks(tmp_path / "old")
    command = ["import", tmp_path / "old", "-o", tmp_path / "new", "--process"]
    assert "give its y_p with --y-cut" in refusal(*command, PROCESS)
    assert "6 legs need 1 and 14" in refusal(*command, diphoton(2), "--y-cut", 0.02)
    assert "--y-cut must be a positive number" in refusal(*command, PROCESS, "--y-cut", 0)
