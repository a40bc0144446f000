"""What each of an event's named weights is, and how a correction changes it.

sherpa/hook.cpp does the same to an event that is still in memory.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ampnn import _core
from ampnn._core import AmpnnError
from ampnn.arrays import Floats
from ampnn.histograms import DIFFERENCE_WEIGHT, EXACT_WEIGHT
from ampnn.reweighting.formats import TRIALS, WEIGHT

type Outcomes = NDArray[Any]
"""Records with the fields of `Outcome` in cpp/python/reweighting.cpp."""

# Sherpa's scales, orders and other bookkeeping, and anything that is marked as no weight.
_NO_WEIGHT = re.compile(
    rf"{TRIALS}|Mu[RQ]2|OQCD|OEW|Reweight_(Mu.*|Type|KP_x.*|(DADS|RDA|ClusterStep)_(?!.*_Weight).*)|"
    r"(ME_ONLY_)?(EXTRA|IRREG|AUX|DEBUG).*"
)
# These hold no surrogate, or already hold the exact amplitude.
_THINNED_ONLY = {"PSWeight", "UserHook", EXACT_WEIGHT, DIFFERENCE_WEIGHT}


class Columns:
    """The positions of weights in an event's list."""

    def __init__(self, names: list[str]) -> None:
        # There cannot be more legs than weights.
        self.record = [
            names.index(name) for name in _core.record_names(len(names)) if name in names
        ]
        if not self.record or not {WEIGHT, TRIALS} <= set(names):
            raise AmpnnError(
                "its events lack the hard momenta, the value used and the model's checksum. Sherpa "
                "writes them with NN_REWEIGHT off and, for HepMC, HEPMC_USE_NAMED_WEIGHTS 1"
            )
        self.names = names
        self.weight, self.trials = names.index(WEIGHT), names.index(TRIALS)
        self.is_corrected = self.record[0]

    def factors(self, outcomes: Outcomes) -> Floats:
        """On each weight of each event."""
        correction = outcomes["correction"]
        thinning = correction["thinning"]
        special = dict.fromkeys(_THINNED_ONLY, thinning) | {
            "MEWeight": correction["factor"],
            "WeightNormalisation": correction["ceiling"],
        }
        factors = np.ones((len(outcomes), len(self.names)))
        for index, name in enumerate(self.names):
            if not _NO_WEIGHT.fullmatch(name):
                factors[:, index] = special.get(name, correction["factor"] * thinning)
        return factors
