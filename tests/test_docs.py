"""The docs' commands run, and their tables match the code."""

import re
import shutil
import sys

import numpy as np
import pytest

import ampnn
from ampnn.card import Card, LeptonCard
from ampnn.settings import Section
from ampnn.train.settings import METHODS, VIRTUAL_METHODS
from kinematics import diphoton, points
from support import ROOT, run

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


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

    page = (ROOT / "docs" / "card.md").read_text("utf-8")
    protons, leptons = (
        set(re.findall(r"^\| `(\w+)` \|", part, re.MULTILINE))
        for part in page.split("## Lepton colliders")
    )
    assert protons == set(keys(Card))
    assert set(keys(LeptonCard)) - protons <= leptons <= set(keys(LeptonCard))


def test_python_example():
    (script,) = blocks("python")
    value, error, in_domain, exact = run(sys.executable, "-c", script).stdout.split()
    assert in_domain == "True"
    assert abs(float(value) - float(exact)) < 5 * float(error) < 1e-3 * float(exact)


@pytest.mark.slow
def test_tutorial_commands(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "Run.dat.example", tmp_path)
    momenta = points(1, 50)
    np.savez(
        tmp_path / "points.npz", momenta=momenta, value=ampnn.exact(diphoton(1))(momenta).value
    )
    # The first block is the example, which has a test of its own.
    output = run("bash", "-ec", "".join(blocks("sh")[1:]), cwd=tmp_path).stdout
    assert "from recorded.ampnn" in output
    assert "pb after" in output
    assert "chi-squared" in (tmp_path / "comparison.html").read_text("utf-8")
    assert (tmp_path / "imported").is_dir()
