"""Points and labels for e+ e- -> partons."""

import numpy as np
import yaml

import ampnn
from ampnn import _core, installation
from ampnn.card.leptons import LeptonCuts
from ampnn.dataset import Dataset, Points, label_metadata, write_dataset
from kinematics import dot
from support import DATA, ROOT, edit_model, read_model

Z_CONSTANTS = "[mt=173.21 mw=80.385 mz=91.1876 wz=2.4952]"
LOOP = 0.118 / (2 * np.pi)
PAPER_CUTS = LeptonCuts()
# The exact points in tests/data, by the shipped model that they are for.
REFERENCES = {
    "ee-3j": "madloop_ee_3j",
    "ee-4j": "openloops_ee_4j",
    "ee-5j": "openloops_ee_5j",
    "ee-3j-zpole-d": "madloop_ee_3j_zpole_d",
    "ee-3j-zpole-u": "madloop_ee_3j_zpole_u",
}


def quark_line(partons):
    return "e- e+ -> d d~" + " g" * (partons - 2)


def weighted_points(process, trials, energy=1000, cuts=PAPER_CUTS, flat=True, seed=0):
    space = _core.AnnihilationSpace(_core.Process(process), energy, 0, cuts.to_core(), flat)
    return space.generate(np.random.default_rng(seed).random((trials, space.dimensions)))


def events(process, count, **settings):
    momenta, weight = weighted_points(process, 3 * count + 100, **settings)
    assert np.count_nonzero(weight) >= count
    return momenta[weight > 0][:count]


def reference(model):
    table = np.loadtxt(DATA / f"{REFERENCES[model]}.csv", delimiter=",", skiprows=1)
    mu, value, single_pole, _, born = table[:, -5:].T
    momenta = table[:, :-5].reshape(len(table), -1, 4)
    return Points(momenta, value=value, mu=mu, single_pole=single_pole, born=born)


def taught_dataset(folder, teacher, count, seed=5):
    """Labelled by a shipped model, with the soft poles in place of the Born."""
    model = ampnn.load(teacher)
    momenta = events(model.process, count, seed=seed)
    mu = 1000 * 4 ** np.random.default_rng(seed).uniform(-1, 1, count)
    result = model(momenta, mu=mu)
    born = 1 / np.prod(dot(momenta[:, 4:], momenta[:, 2:3] + momenta[:, 3:4]) ** 2, axis=1)
    points = Points(momenta, value=result.value, mu=mu, single_pole=result.single_pole, born=born)
    folder.mkdir()
    write_dataset(folder, model.process, points, {}, label_metadata(teacher, 5))
    return Dataset(folder)


def durham(partons):
    """Each merging's resolution in one event at rest, written without the core."""
    jets, s, resolutions = list(partons), partons[:, 0].sum() ** 2, []

    def distance(a, b):
        cosine = a[1:] @ b[1:] / np.linalg.norm(a[1:]) / np.linalg.norm(b[1:])
        return 2 * min(a[0], b[0]) ** 2 * (1 - cosine) / s

    while len(jets) > 2:
        y, i, j = min((distance(jets[i], b), i, j) for j, b in enumerate(jets) for i in range(j))
        jets[i] = jets[i] + jets.pop(j)
        resolutions.append(y)
    return np.maximum.accumulate(resolutions)


def spoiled(name, path, is_honest=True):
    """A shipped model whose k is 0.06 too high, and whose single pole is 0.02 too low."""
    source = ROOT / "models" / f"{name}.ampnn"
    tensors = read_model(source)[0]
    changes = {"output.mean": tensors["output.mean"] + np.array([0.06, -0.02]) / LOOP}
    if is_honest:
        last = max(name for name in tensors if name.startswith("error.layer")).rpartition(".")[0]
        changes |= {f"{last}.{part}": 0 * tensors[f"{last}.{part}"] for part in ("weight", "bias")}
        changes |= {"error.floor": np.array([0.06]), "error.limit": np.array([9.0])}
    return edit_model(source, path, changes)


def stand_in_exact(folder, *order):
    """A YAML file for an external provider that serves the shipped models."""
    section = {"provider": "blha", "path": str(installation.OLP_LIBRARY), "order": list(order)}
    (folder / "exact.yaml").write_text(yaml.safe_dump({"exact": section}))
    return folder / "exact.yaml"
