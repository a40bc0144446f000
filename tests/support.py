"""Running the programs that tests drive."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ampnn import installation, load
from ampnn.dataset import Dataset, Points, label_metadata, write_dataset
from ampnn.model_file import write_model
from ampnn.validation import Assessment

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
EXAMPLE = (ROOT / "Run.dat.example").read_text()
# In pb, by the number of jets: pp at 1 TeV in the setting of the examples. The first comes from
# Sherpa's Higgs add-on in continuum mode, the second from a separate integration.
REFERENCE_CROSS_SECTIONS = {1: 9.78e-4, 2: 6.51e-5}


def run(*command, cwd=None, check=True, **environment):
    """Returns the finished process, with both streams in its `stdout`."""
    finished = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=installation.environment() | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    finished.stdout = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", finished.stdout)
    assert not check or finished.returncode == 0, finished.stdout[-3000:]
    return finished


def sherpa(folder, *settings, card=EXAMPLE, check=True):
    (folder / "Run.dat").write_text(card)
    return run("Sherpa", *settings, cwd=folder, check=check)


def integrated(log):
    """The cross section in pb with its error."""
    return tuple(map(float, re.search(r"__NN\w+ : (\S+) pb \+- \( (\S+) pb", log).groups()))


def refusal(*arguments, cwd=None):
    """The one line with which an ampnn command fails."""
    finished = run("ampnn", *arguments, cwd=cwd, check=False)
    assert finished.returncode == 1, finished.stdout
    (line,) = finished.stdout.splitlines()
    assert line.startswith("ampnn: ")
    return line


def compile_program(source, folder, *flags):
    compiler = ["cc", "-std=c99"] if source.endswith(".c") else ["c++", "-std=c++20"]
    program = folder / Path(source).stem
    libraries = f"-Wl,-rpath,{installation.LIBRARY_FOLDER}:{sys.prefix}/lib"
    run(*compiler, ROOT / "tests" / "programs" / source, "-o", program, libraries, *flags)
    return program


def read_events(hepmc):
    """Each event's named weights, alpha_s and momenta, from HepMC_Short."""
    for text in hepmc.split("\nE ")[1:]:
        lines = [line.split() for line in text.splitlines()]
        weights = dict(
            zip([n.strip('"') for n in lines[1][2:]], map(float, lines[0][12:]), strict=True)
        )
        momenta = np.array([line[3:7] for line in lines if line[:1] == ["P"]], dtype=float)
        yield weights, float(lines[0][3]), np.roll(momenta, 1, axis=1)


def event_table(path):
    """A HepMC_Short file's weights by name, its momenta and its running cross section."""
    text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()
    weights, _, momenta = zip(*read_events(text), strict=True)
    columns = {name: np.array([event[name] for event in weights]) for name in weights[0]}
    running = np.array(re.findall(r"\nC (\S+) (\S+)", text), float)
    return columns | {"momenta": np.array(momenta), "cross section": running}


def read_points(path):
    """Momenta and values, from rows of (E, px, py, pz) for each leg and then the value."""
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    return rows[:, :-1].reshape(len(rows), -1, 4), rows[:, -1]


def dataset_of(folder, process, momenta, value):
    folder.mkdir()
    write_dataset(folder, process, Points(momenta, value=value), {}, label_metadata("test", 5))
    return Dataset(folder)


def accuracy_of(path, momenta, value):
    return Assessment.of(load(path), Points(momenta, value=value)).accuracy()


def read_model(path):
    """Through the safetensors library, not ampnn's own reader."""
    with safetensors.safe_open(path, "numpy") as file:
        return safetensors.numpy.load_file(path), json.loads(file.metadata()["ampnn"])


def edit_model(source, target, tensors=None, **metadata):
    """A valid model file with some tensors or metadata replaced."""
    old_tensors, old_metadata = read_model(source)
    write_model(target, old_tensors | (tensors or {}), old_metadata | metadata)
    return target
