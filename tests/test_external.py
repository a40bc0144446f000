"""External providers: the BLHA client in each dialect, its worker process, and MadLoop."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

import ampnn
from ampnn import AmpnnError, installation
from ampnn.card import Card
from ampnn.dataset import SHARD_POINTS, Dataset, Points, read_shard, write_dataset
from ampnn.external.settings import Exact, find_madgraph
from ampnn.simulation.cards import run_card
from kinematics import diphoton, dot, points, points_of
from support import DATA, ROOT, compile_program, event_table, read_points, refusal, run

SIGNER = str(ROOT / "tests" / "programs" / "sign_order.py")
OWN_LIBRARY = Exact(
    provider="blha", path=str(installation.OLP_LIBRARY), order=["Extra AmpnnModel exact"]
)
MARK = 1e5  # the stand-in misbehaves at points that are scaled by this
needs_madgraph = pytest.mark.skipif(find_madgraph() is None, reason="mg5_aMC was not found")


def stand_in(folder, *flags):
    options = [f"-I{installation.INCLUDE_FOLDER}", f"-L{installation.LIBRARY_FOLDER}", "-lampnn"]
    return str(compile_program("stand_in.cpp", folder, "-shared", "-fPIC", *options, *flags))


@pytest.fixture(scope="module")
def njet(tmp_path_factory):
    return Exact(provider="njet", path=stand_in(tmp_path_factory.mktemp("njet")), signer=SIGNER)


def save(settings, folder):
    text = yaml.safe_dump({"exact": settings.model_dump(mode="json", exclude_defaults=True)})
    (folder / "exact.yaml").write_text(text)
    return folder / "exact.yaml"


def assert_is_built_in(provider, process, momenta, rtol=1e-7):
    result = provider(momenta, alpha_s=0.13, alpha=1 / 128)
    assert result.in_domain.all()
    expected = ampnn.exact(process)(momenta, alpha_s=0.13, alpha=1 / 128).value
    assert_allclose(result.value, expected, rtol=rtol)


@pytest.mark.parametrize("process", ["g g -> a a", "g g -> g a a", "g g -> a g a g"])
def test_own_library(process):
    provider = ampnn.exact(process, OWN_LIBRARY)
    assert "agree with the built-in amplitude" in provider.description.note
    assert provider.description.engine == f"ampnn {ampnn.__version__}"
    assert_is_built_in(provider, process, points_of(process, 5))


def test_njet(njet):
    momenta, published = read_points(DATA / "njet_diphoton_1j.csv")
    provider = ampnn.exact(diphoton(1), njet)
    assert_allclose(provider(momenta).value, published / 2, rtol=1e-6)
    assert "2 times the built-in amplitude, as if they lacked the symmetry factor" in (
        provider.description.note
    )
    six_legs = ampnn.exact(diphoton(2), njet)
    assert (
        "the photons' symmetry factor, so they are multiplied by 0.5" in six_legs.description.note
    )
    assert_is_built_in(six_legs, diphoton(2), points(2, 2))


def test_gosam(tmp_path, monkeypatch):
    monkeypatch.setenv("AMPNN_CACHE", str(tmp_path / "a cache"))
    settings = Exact(provider="gosam", signer=SIGNER)
    with pytest.raises(AmpnnError, match="build it there and install it as") as error:
        ampnn.exact(diphoton(1), settings)
    library = re.search(r"install it as '(.*)'", str(error.value))[1]
    os.renames(stand_in(tmp_path, "-DGOSAM"), library)
    # Without a top loop, the top quark is decoupled.
    for process, rtol in [(diphoton(1), 1e-4), ("g g -> a a g [mt=150]", 1e-7)]:
        assert_is_built_in(ampnn.exact(process, settings), process, points(1, 5), rtol)


def test_a_rebuilt_library_is_another_provider(njet, tmp_path):
    copy = njet.model_copy(update={"path": shutil.copy(njet.path, tmp_path)})
    identity = ampnn.exact(diphoton(0), njet).description.identity
    assert ampnn.exact(diphoton(0), copy).description.identity == identity
    stand_in(tmp_path, "-O1")
    assert ampnn.exact(diphoton(0), copy).description.identity != identity


def test_normalisations(njet, monkeypatch):
    momenta = points(0, 5)
    monkeypatch.setenv("STAND_IN", "times 256")
    provider = ampnn.exact(diphoton(0), njet)
    assert "the spin and colour averages and the symmetry factor" in provider.description.note
    assert_is_built_in(provider, diphoton(0), momenta)

    monkeypatch.setenv("STAND_IN", "times 1.5")
    with pytest.raises(AmpnnError, match=r"are 3 times the built-in amplitude; .* exact\.factor"):
        ampnn.exact(diphoton(0), njet)
    with pytest.raises(AmpnnError, match=r"stated factor of 0\.5, are 1\.5 times"):
        ampnn.exact(diphoton(0), njet.model_copy(update={"factor": 0.5}))
    stated = ampnn.exact(diphoton(0), njet.model_copy(update={"factor": 1 / 3}))
    assert_is_built_in(stated, diphoton(0), momenta)

    monkeypatch.setenv("STAND_IN", "top")
    with pytest.raises(AmpnnError, match=r"check that it has the loop content 5 .* no top quark"):
        ampnn.exact(diphoton(1), njet)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"path": "/no/libnjet2.so"}, "cannot load NJet's library: /no/libnjet2.so: cannot open"),
        ({"path": "libm.so.6"}, "does not speak BLHA 2"),
        ({"signer": "/no/njet.py"}, "needs /no/njet.py to sign its order"),
        ({"signer": "false"}, "false did not make contract.lh"),
        ({"order": ("Colour leading",)}, "rejected the order line 'Colour leading': Error: unkn"),
        (OWN_LIBRARY.model_dump() | {"order": ("Colour 1",)}, "line 'Colour 1': Error: unknown"),
        ({"provider": "madloop", "path": "/no/mg5_aMC", "signer": None}, "mg5_aMC was not found"),
    ],
)
def test_refusals(changes, cause, njet, tmp_path):
    (tmp_path / "points").mkdir()
    write_dataset(tmp_path / "points", diphoton(0), Points(points(0, 3)), {})
    card = save(njet.model_copy(update=changes), tmp_path)
    assert cause in refusal("label", tmp_path / "points", "--exact", card)


def test_short_forms():
    with pytest.raises(AmpnnError, match="one of the kinds builtin, madloop, openloops"):
        ampnn.exact(diphoton(0), "recola")
    with pytest.raises(AmpnnError, match="NJet has only massless loops"):
        ampnn.exact("g g -> H g", "NJet")
    with pytest.raises(AmpnnError, match="no built-in amplitude for 21 21 -> 25 21"):
        ampnn.exact("g g -> H g", "builtin")
    model = ampnn.exact(diphoton(1), f"blha:{installation.OLP_LIBRARY}")
    assert_is_built_in(model, diphoton(1), points(1, 5), rtol=1e-3)


@pytest.mark.parametrize(
    ("mode", "message"),
    [
        ("crash", "NJet crashed (Aborted); it last printed: the stand-in gives up"),
        ("hang", "NJet gave no answer in 1 s"),
    ],
)
def test_a_failing_provider_costs_a_point_or_a_shard(mode, message, njet, tmp_path):
    momenta = points(0, 3 * SHARD_POINTS)
    momenta[[7, *range(SHARD_POINTS + 10, SHARD_POINTS + 13)]] *= MARK
    folder = tmp_path / "points"
    folder.mkdir()
    write_dataset(folder, diphoton(0), Points(momenta), {})
    card = save(njet.model_copy(update={"timeout": 1.0}), tmp_path)
    command = ["ampnn", "label", folder, "--exact", card]
    failed = run(*command, check=False, STAND_IN=mode, TMPDIR=str(tmp_path))
    assert failed.returncode == 1
    assert "1 points are numerically unstable" in failed.stdout
    assert "1 of 3 shards are left for a rerun" in failed.stdout
    assert message in failed.stdout.splitlines()[-1]
    first, lost, last = (read_shard(path)[0].value for path in Dataset(folder).shards)
    assert_array_equal(np.flatnonzero(np.isnan(first)), [7])
    assert lost is None
    assert_allclose(last, ampnn.exact(diphoton(0))(momenta[-SHARD_POINTS:]).value, rtol=1e-9)
    assert not list(tmp_path.glob("ampnn-olp-*"))

    # Now the provider itself calls those points unstable.
    assert "3 points are numerically unstable" in run(*command).stdout
    assert len(Dataset(folder).labelled()[1]) == len(momenta) - 4


def test_a_hung_worker_ends_with_its_parent(njet, tmp_path):
    script = f"""
import ampnn
provider = ampnn.exact("g g -> a a", "{save(njet, tmp_path)}")
print(flush=True)
provider({(MARK * points(0, 1)).tolist()})
"""
    environment = os.environ | {"STAND_IN": "hang", "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", script]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        time.sleep(0.3)
        children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text()
        parent.kill()
    status = Path(f"/proc/{int(children)}/status")
    for _ in range(300):
        if not status.exists() or "zombie" in status.read_text():
            return
        time.sleep(0.1)
    pytest.fail("the worker outlived its parent")


def test_both_libraries_in_one_sherpa(njet, tmp_path):
    """The stand-in is also loaded into Sherpa itself, where its OLP_* symbols are global."""
    shutil.copy(njet.path, tmp_path / "libStandIn.so")
    card = Card(
        process=diphoton(0), generation={"events": 400, "weighted": True, "reweight": "all"}
    )
    (tmp_path / "Run.dat").write_text(run_card(card, "diphoton-0j", save(njet, tmp_path).name))
    settings = ["SHERPA_LDADD=StandIn", "PSI_NOPT=2", "PSI_MAXOPT=1", "INTEGRATION_ERROR=0.1"]
    log = run("Sherpa", *settings, cwd=tmp_path, STAND_IN="unstable").stdout
    assert "exact values from NJet" in log
    events = event_table(tmp_path / "events.hepmc")
    photon = events["momenta"][:, 2]
    unstable = photon[:, 1] > 0.8 * photon[:, 0]
    assert f"400 were evaluated exactly, and {unstable.sum()} of those were unstable" in log
    assert unstable.any()
    ratio = ampnn.exact(diphoton(0))(events["momenta"]).value
    ratio /= ampnn.load("diphoton-0j")(events["momenta"]).value
    assert np.abs(ratio - 1).max() > 1e-7
    assert_allclose(
        events["Weight"] / events["NNSurrogate"], np.where(unstable, 1, ratio), rtol=5e-8
    )


@needs_madgraph
@pytest.mark.parametrize("process", ["g g -> a a", "g g -> a g a [mt=160]"])
def test_madloop_agrees_with_the_built_in_amplitude(process, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("AMPNN_CACHE", str(tmp_path / "a cache"))
    for is_new in (True, False):
        provider = ampnn.exact(process, "madloop")
        assert ("building MadLoop's code" in capfd.readouterr().err) == is_new
    assert_is_built_in(provider, process, points_of(process, 10), rtol=1e-6)


@needs_madgraph
def test_madloop_virtual_correction():
    table = np.loadtxt(DATA / "openloops_ee_3j.csv", delimiter=",", skiprows=1)
    momenta, mu, expected = table[:, :20].reshape(-1, 5, 4), table[:, 20], table[:, 21:].T
    result = ampnn.exact("e- e+ -> d d~ g")(momenta, mu=mu, alpha_s=0.236)
    assert_allclose([result.value, result.single_pole, result.double_pole], 2 * expected, atol=1e-7)


@needs_madgraph
def test_madloop_higgs_has_the_heavy_top_limit():
    """|M|^2 of g g -> H g in the effective theory, averaged over spins and colours."""
    process, alpha = "g g -> H g [mt=3000 mh=100 mw=75]", 1 / 130
    p = points_of(process, 5, energy=500)
    s, t, u = 2 * dot(p[:, 0], p[:, 1]), -2 * dot(p[:, 0], p[:, 3]), -2 * dot(p[:, 1], p[:, 3])
    vev2 = 75**2 * (1 - (75 / 91.188) ** 2) / (np.pi * alpha)
    expected = (
        32 * 0.118**3 / (3 * np.pi * vev2) * (100**8 + s**4 + t**4 + u**4) / (s * t * u) / 256
    )
    assert_allclose(ampnn.exact(process)(p, alpha=alpha).value, expected, rtol=2e-3)
