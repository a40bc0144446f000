"""Models of n3jet_diphoton, the code of arXiv:2106.09474, as ampnn's `fks` or `naive` models."""

from pathlib import Path

import numpy as np

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.card.protons import PHOTON, Card
from ampnn.dataset import Points
from ampnn.files import new_file
from ampnn.fks_model import Network, fks_tensors
from ampnn.importing.n3jet_files import read_ensemble
from ampnn.model_file import model_metadata, write_model
from ampnn.progress import say
from ampnn.providers import coupling_factor, exact, load
from ampnn.sampling import draw_points
from ampnn.settings import validated
from ampnn.validation import Assessment

# What takes the published models to ampnn's normalisation, by the number of legs. Each is the
# power of two nearest to the ratio that is measured against the exact amplitude.
_PUBLISHED_FACTORS = {4: 1 / 4, 5: 1 / 2, 6: 1 / 8}
_DOMAIN_POINTS = 40_000
_CHECKS = 1000
# The rougher a model, the less it shows of its factor, but a factor of two always shows.
_FACTOR_TOLERANCES = (0.03, 0.5)
# A mean pz of this many standard deviations shows that the photons were only ever forward.
_ONE_SIDED = 0.2


def paper_card(process: str) -> Card:
    card: Card = validated(Card, {"process": process, "collider": {"energy": 1000}}, "")
    return card


def _training_like_points(card: Card, network: Network) -> Floats:
    """The files do not record their cuts, so the domain is spanned by the card's.

    The published models were trained with 0 < eta < 2.37, and are wrong for backward photons.
    """
    momenta = draw_points(card, _DOMAIN_POINTS, np.random.default_rng([card.seed, 5]))[0].momenta
    if network.input_shift[0, 3] < _ONE_SIDED * network.input_scale[0, 3]:
        return momenta
    say("the model was trained on forward photons only, so its domain needs eta > 0 for both")
    photons = np.equal(_core.Process(card.process).codes, PHOTON)
    return momenta[(momenta[:, photons, 3] > 0).all(axis=1)]


def _check_factor(assessment: Assessment, factor: float) -> None:
    """A wrong factor would pass silently into every prediction."""
    # A least-squares fit gets the sum right, even where it gets single points wrong.
    (shift,) = assessment.shifts([np.ones(len(assessment.exact), bool)])
    scatter = np.median(np.abs(assessment.errors - shift.value)) / abs(1 + shift.value)
    tolerance = 1 + np.clip(max(3 * shift.error, scatter), *_FACTOR_TOLERANCES)
    if not 1 / tolerance < 1 + shift.value < tolerance:
        raise AmpnnError(
            f"times the published models' factor of {factor:g}, its values are "
            f"{1 + shift.value:.3g} times the exact amplitude; check the order of the legs, "
            "--y-cut, --alpha-s, --alpha and --card, or state its normalisation with --factor"
        )


def import_ensemble(
    source: Path,
    card: Card,
    path: Path,
    y_cut: float | None = None,
    alpha_s: float = _core.DEFAULT_ALPHA_S,
    alpha: float = _core.DEFAULT_ALPHA,
    factor: float | None = None,
) -> dict[str, float]:
    """`card` gives the process, and the collider and cuts of training. Returns the accuracy."""
    process, legs = card.process, _core.Process(card.process).legs
    if not _core.is_diphoton(_core.Process(process)) or _core.Process(process).constants:
        raise AmpnnError(f"n3jet_diphoton has only massless diphoton models, not {process}")
    reference = exact(process)
    used_factor = _PUBLISHED_FACTORS[legs] if factor is None else factor
    with new_file(path) as partial:
        try:
            scale = used_factor / coupling_factor(process, alpha_s, alpha)
            networks, activation = read_ensemble(source, legs, scale)
            if len(networks) > 1 and y_cut is None:
                raise AmpnnError("give its y_p with --y-cut: the folders' names are not reliable")
            if len(networks) == 1 and y_cut is not None:
                raise AmpnnError("it has no divergent region, so --y-cut does not apply")
            momenta = _training_like_points(card, networks[0])
            tensors = fks_tensors(networks, y_cut, process, momenta)
            provenance = {
                "imported": source.resolve().name,
                "factor": used_factor,
                "domain": card.model_dump(include={"collider", "cuts"}),
            }
            method, flavours = "naive" if y_cut is None else "fks", _core.EXACT_LIGHT_FLAVOURS
            metadata = model_metadata(method, activation, process, flavours, provenance)
            write_model(partial, tensors, metadata)

            checked = momenta[:_CHECKS]  # of a mixed grid, these are flat, as in the paper
            result = reference(checked)
            points = Points(checked, value=result.value)[result.in_domain]
            assessment = Assessment.of(load(partial), points)
            if factor is None:
                _check_factor(assessment, used_factor)
        except AmpnnError as error:
            raise AmpnnError(f"cannot import '{source}': {error}") from None
        accuracy = assessment.accuracy()
        write_model(partial, tensors, metadata | {"accuracy": accuracy})
    return accuracy
