import subprocess

import numpy as np
import pytest

from ampnn import installation
from ampnn.train.settings import AntennaTraining
from ampnn.train.training import train
from annihilation import taught_dataset
from olp_library import Olp
from studies import SMALL_STUDY
from support import compile_program, run


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The folder of a small study, made by `ampnn run`. Its path has awkward characters."""
    folder = tmp_path_factory.mktemp("study") / "é; b #c"
    folder.mkdir()
    (folder / "card.yaml").write_text(SMALL_STUDY)
    run("ampnn", "run", folder / "card.yaml", "-o", folder)
    return folder


@pytest.fixture
def olp(tmp_path):
    return Olp(tmp_path)


@pytest.fixture(scope="session")
def paper_models(tmp_path_factory):
    """Rough `antenna` and `naive` models for four partons, which learnt from the shipped one."""
    folder = tmp_path_factory.mktemp("paper")
    dataset = taught_dataset(folder / "points", "ee-4j", 3000)
    for method in ("antenna", "naive"):
        settings = AntennaTraining(method=method, replicas=3, epochs=60, learning_rate=3e-3)
        train(dataset, folder / f"{method}.ampnn", settings, 1)
    return folder


@pytest.fixture(scope="session")
def olp_client(tmp_path_factory):
    """Evaluates points through a C program linked as the docs describe."""
    folder = tmp_path_factory.mktemp("olp")
    include, library = (run("ampnn", "config", item).stdout.strip() for item in ("include", "olp"))
    program = compile_program("olp_client.c", folder, f"-I{include}", library)

    def evaluate(order, momenta):
        (folder / "order.lh").write_text(order)
        command = [program, folder / "order.lh", str(momenta.shape[1])]
        output = subprocess.check_output(command, input=momenta.tobytes())
        return np.frombuffer(output).reshape(-1, 4).T

    return evaluate


@pytest.fixture(scope="session")
def sherpa_points(tmp_path_factory):
    """Evaluates points inside real Sherpa: the matrix element, or zero outside the selectors."""
    installation.SHERPA.require()
    flags = {
        item: run("Sherpa-config", f"--{item}").stdout.strip() for item in ("incdir", "libdir")
    }
    program = compile_program(
        "sherpa_points.cpp",
        tmp_path_factory.mktemp("driver"),
        *("-isystem", flags["incdir"], f"-L{flags['libdir']}", f"-Wl,-rpath,{flags['libdir']}"),
        *("-Wl,--copy-dt-needed-entries", "-lSherpaMain"),
    )

    def evaluate(card, momenta, *settings):
        folder = tmp_path_factory.mktemp("points")
        (folder / "Run.dat").write_text(card)
        momenta.tofile(folder / "points.bin")
        run(program, "INIT_ONLY=2", *settings, cwd=folder)
        return np.fromfile(folder / "values.bin")

    return evaluate
