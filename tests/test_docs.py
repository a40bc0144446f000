"""The docs' commands run, and their tables match the code."""

import os
import re
import shutil
import sys

import numpy as np
import pytest
import typer

import ampnn
from ampnn.card import Card, LeptonCard
from ampnn.cli import app
from ampnn.external.settings import find_madgraph
from ampnn.settings import Section
from ampnn.train.settings import METHODS, VIRTUAL_METHODS
from annihilation import taught_dataset
from kinematics import diphoton, points
from manual import PAGES, blocks, imitate_checkout, run_blocks, write_files
from support import ROOT, run, sherpa
from test_n3jet import write_network


def test_every_card_key_is_documented():
    def keys(section):
        for name, field in section.model_fields.items():
            if name == "training":
                kinds = [*METHODS.values(), *VIRTUAL_METHODS.values()]
                yield from {key: None for kind in kinds for key in kind.model_fields}
            elif isinstance(field.default, Section):
                yield from keys(type(field.default))
            else:
                yield name

    protons, leptons = (
        set(re.findall(r"^\| `(\w+)` \|", part, re.MULTILINE))
        for part in PAGES["card"].split("## Lepton colliders")
    )
    assert protons == set(keys(Card))
    assert set(keys(LeptonCard)) - protons <= leptons <= set(keys(LeptonCard))


def test_every_command_and_option_is_documented():
    rows = dict(re.findall(r"^\| `([a-z]+)\b.*\|(.*)\|$", PAGES["commands"], re.MULTILINE))
    documented = {name: set(re.findall(r"--[\w-]+", options)) for name, options in rows.items()}
    assert documented == {
        name: {word for option in command.params for word in option.opts if word.startswith("--")}
        for name, command in typer.main.get_command(app).commands.items()
    }


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        for page, anchor in re.findall(r"\]\((?:docs/)?(?:([a-z-]+)\.md)?(?:#([^)]+))?\)", text):
            headings = re.findall(r"^#+ (.*)", PAGES[page or name].lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in ["", *anchors], name


def test_python_example():
    (script,) = blocks(PAGES["tutorial"], "python")
    value, error, in_domain, exact = run(sys.executable, "-c", script).stdout.split()
    assert in_domain == "True"
    assert abs(float(value) - float(exact)) < 5 * float(error) < 1e-3 * float(exact)


def write_constant_ensemble(folder):
    """In n3jet's format and normalisation: the roughest fit that passes the import's check."""
    mean = 2 * ampnn.exact(diphoton(1))(points(1, 3000)).value.mean()
    rng = np.random.default_rng(0)
    for replica in "01":
        write_network(folder / replica / "cut_0.02", rng, output=(mean, 1e-9 * mean))
        for pair in range(9):
            write_network(
                folder / replica / f"pair_0.02_{pair}", rng, output=(mean / 9, 1e-9 * mean)
            )


def prepare(page, folder):
    """What the page takes its reader to have."""
    match page:
        case "blha":
            shutil.copy(ROOT / "tests" / "programs" / "olp_client.c", folder / "generator.c")
        case "clusters":
            for name in ("sbatch", "condor_submit"):
                (folder / name).symlink_to(ROOT / "tests" / "programs" / "submit.py")
            for name in ("scancel", "condor_rm"):
                (folder / name).symlink_to(shutil.which("true"))
        case "importing":
            momenta = points(1, 50)
            value = ampnn.exact(diphoton(1))(momenta).value
            np.savez(folder / "points.npz", momenta=momenta, value=value)
            write_constant_ensemble(folder / "100k_unit_002_fks")
        case "own-process" if find_madgraph() is None:
            pytest.skip("mg5_aMC was not found")
        case "sherpa":
            sherpa(folder, "INTEGRATION_ERROR=0.05")
            run("rivet", "--ignore-beams", "-a", "AMPNN_DIPHOTON", "events.hepmc", cwd=folder)
            for name in ("first.yoda", "second.yoda"):
                shutil.copy(folder / "Rivet.yoda", folder / name)
        case "virtuals":
            taught_dataset(folder / "points", "ee-3j", 600)
            taught_dataset(folder / "fresh", "ee-3j", 300, seed=6)


# What each page's commands must leave behind, and print. test_installation.py has the last page.
OUTCOMES = {
    "README": ("runs/ee-3jets/report.html", "tests collected"),
    "architecture": (".", "no issues found"),
    "blha": ("a.out", ""),
    "clusters": ("on-condor/report.html", "on-slurm/report.html"),
    "engines": ("ee-4j.onnx", ""),
    "importing": ("imported/shard-00000.parquet", "fks.ampnn: "),
    "limits": (".", "stat::number_of_executed_units"),
    "models": ("fks.ampnn", "precise.ampnn: "),
    "own-process": ("mine/exact.hepmc", "agree with the built-in amplitude"),
    "performance": (".", "multiply-adds"),
    "reweighting": ("exact.hepmc.gz", "pb after"),
    "sherpa": ("all.yoda", ""),
    "tutorial": ("first-study/plots/AMPNN_DIPHOTON*/m_aa.png", "from recorded.ampnn"),
    "virtuals": ("report.html", "antenna.ampnn: "),
}


def test_every_page_with_commands_is_run():
    assert {name for name in PAGES if blocks(PAGES[name], "sh")} == {*OUTCOMES, "installation"}
    languages = {word for text in PAGES.values() for word in re.findall(r"```(\w+)", text)}
    assert languages == {"sh", "python", "yaml", "cmake", "cpp"}


@pytest.mark.slow
@pytest.mark.parametrize("page", OUTCOMES)
def test_commands(page, tmp_path):
    imitate_checkout(tmp_path)
    prepare(page, tmp_path)
    write_files(PAGES[page], tmp_path)
    loopback = "{'host': '127.0.0.1', 'dashboard_address': '127.0.0.1:0'}"
    output = run_blocks(
        blocks(PAGES[page], "sh"),
        tmp_path,
        PATH=f"{tmp_path}:{os.environ['PATH']}",
        PYTEST_ADDOPTS=f"--collect-only {ROOT / 'tests'}",  # or this test would start itself
        DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS=loopback,
        DASK_JOBQUEUE__HTCONDOR__SCHEDULER_OPTIONS=loopback,
    )
    left, printed = OUTCOMES[page]
    assert left == "." or list(tmp_path.glob(left))
    assert printed in output
