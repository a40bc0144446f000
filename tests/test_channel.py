"""The plugin's phase-space channel inside real Sherpa, against Sherpa's own Rambo."""

import re

import numpy as np
import pytest
from scipy.stats import ks_2samp

from ampnn.card import Card
from ampnn.simulation.cards import run_card
from kinematics import diphoton, dot
from support import EXAMPLE, event_table, integrated, sherpa

BRIEF = ["EVENTS=0", "EVENT_OUTPUT=None", "PSI_NOPT=10", "PSI_MAXOPT=2", "PSI_ITMIN=3000"]
CUTS = {
    "loose": {"leading_photon_pt": 30, "photon_pt": 20, "photon_eta": 2.7, "jet_pt": 15},
    "tight": {"leading_photon_pt": 90, "photon_pt": 60, "photon_eta": 1.2, "diphoton_mass": 140}
    | {"jet_pt": 50, "jet_eta": 2, "separation": 0.8},
}


def with_selectors(*lines):
    return re.sub(
        r"(?s)(?<=\(selector\){).*(?=}\(selector\))", "\n".join(["", *lines, ""]), EXAMPLE
    )


def assert_agrees_with_rambo(folder, card, *settings, error=0.012):
    settings = [*BRIEF, f"INTEGRATION_ERROR={error}", *settings]
    ours = sherpa(folder, *settings, card=card).stdout
    theirs = sherpa(folder, *settings, "INTEGRATOR=Rambo", card=card).stdout
    assert "adapting the phase space" in ours
    assert "adapting the phase space" not in theirs
    (value, own), (reference, other) = integrated(ours), integrated(theirs)
    assert abs(value - reference) < 3.5 * np.hypot(own, other)


def model_card(jets, energy, cuts):
    generation = {"exact_weights": False}
    card = Card(
        process=diphoton(jets), collider={"energy": energy}, cuts=CUTS[cuts], generation=generation
    )
    return run_card(card, f"diphoton-{jets}j")


@pytest.mark.parametrize("cuts", CUTS)
@pytest.mark.parametrize("energy", [1000, 13600])
@pytest.mark.parametrize("jets", [0, 1, pytest.param(2, marks=pytest.mark.slow)])
def test_cross_sections_agree_with_rambos(jets, energy, cuts, tmp_path):
    card = model_card(jets, energy, cuts)
    assert_agrees_with_rambo(tmp_path, card, error=0.02 if jets == 2 else 0.012)


@pytest.mark.parametrize(
    ("selectors", "settings"),
    [
        pytest.param(
            ["PT 22 30 E_CMS", "PT 21 20 60", "PseudoRapidity 22 0.5 2"], [], id="one-sided"
        ),
        pytest.param(["PT 22 30 E_CMS", "PT 21 20 E_CMS", "Mass 22 22 120 130"], [], id="window"),
        pytest.param(["PT 21 30 E_CMS", "Mass 22 22 100 E_CMS"], [], id="free photons"),
        pytest.param(
            ["PT 22 30 E_CMS", "NJetFinder 1 25 0 0.4 -1 2"],
            ["BEAM_ENERGY_1=2000"],
            id="unequal beams",
        ),
    ],
)
def test_cuts_of_any_kind(selectors, settings, tmp_path):
    assert_agrees_with_rambo(tmp_path, with_selectors(*selectors), "NN_MODEL=envelope", *settings)


def test_massive_and_distinct_legs(tmp_path):
    card = Card(
        process="g u -> h u g", collider={"energy": 3000}, generation={"exact_weights": False}
    )
    assert_agrees_with_rambo(tmp_path, run_card(card, "envelope"))


def test_an_enhanced_tail_gets_more_events_and_the_same_cross_section(tmp_path):
    def tail(card):
        settings = ["EVENT_OUTPUT=HepMC_Short[events]", "EVENTS=8000", "NN_REWEIGHT=off"]
        sherpa(tmp_path, *BRIEF, *settings, card=card)
        events = event_table(tmp_path / "events.hepmc")
        is_hard = np.hypot(*events["momenta"][:, 4, 1:3].T) > 60
        return is_hard.sum(), events["Weight"][is_hard].sum() / events["NTrials"].sum()

    count, value = tail(EXAMPLE)
    enhanced = tail(
        EXAMPLE.replace("End process", "Enhance_Function VAR{PPerp2(p[4])}; End process")
    )
    assert enhanced[0] > 2 * count
    assert enhanced[1] == pytest.approx(value, rel=4 / np.sqrt(count))


def test_cuts_that_nothing_passes(tmp_path):
    card = with_selectors("PT 22 30 E_CMS", "PT 21 20 E_CMS", "DeltaR 22 22 100 1000")
    stopped = sherpa(tmp_path, *BRIEF, card=card, check=False)
    assert stopped.returncode != 0
    assert "only 0 of 10000000 points pass the cuts" in stopped.stdout


def test_unweighted_events(tmp_path):
    """They are distinct and symmetric, few are overweight, and they are distributed as Rambo's."""
    events = 30_000
    settings = [f"EVENTS={events}", "NN_REWEIGHT=off", "NN_REPLICA_WEIGHTS=0"]
    sherpa(tmp_path, *settings, card=EXAMPLE)
    ours = event_table(tmp_path / "events.hepmc")
    weight, momenta = np.abs(ours["Weight"]), ours["momenta"]
    assert len(np.unique(momenta[:, 2, 0])) == events
    assert 0 < weight[weight > 1.0001 * np.median(weight)].sum() < 1e-3 * weight.sum()
    assert events / ours["NTrials"].sum() > 0.2  # Rambo's is 0.002

    first, second, gluon = momenta[:, 2:].transpose(1, 0, 2)
    handedness = first[:, 1] * gluon[:, 2] - first[:, 2] * gluon[:, 1]
    harder = np.hypot(*first[:, 1:3].T) - np.hypot(*second[:, 1:3].T)
    for odd in (handedness, harder, *gluon[:, 1:].T):
        assert abs(np.mean(odd > 0) - 0.5) < 2 / np.sqrt(events)

    sherpa(tmp_path, *settings, "INTEGRATOR=Rambo", "EVENTS=6000", card=EXAMPLE)
    theirs = event_table(tmp_path / "events.hepmc")["momenta"]
    for observable in (
        lambda p: dot(p[:, 2], p[:, 3]),
        lambda p: dot(p[:, 2], p[:, 4]),
        lambda p: np.hypot(p[:, 4, 1], p[:, 4, 2]),
        lambda p: p[:, 4, 3] / p[:, 4, 0],
        lambda p: p[:, 0, 0] / p[:, 1, 0],
    ):
        assert ks_2samp(observable(momenta), observable(theirs)).pvalue > 1e-3


def test_a_stated_max_epsilon_holds(tmp_path):
    card = EXAMPLE.replace("End process", "Max_Epsilon 0.02; End process")
    sherpa(tmp_path, *BRIEF, "EVENT_OUTPUT=HepMC_Short[events]", "EVENTS=2000", card=card)
    weight = event_table(tmp_path / "events.hepmc")["Weight"]
    assert 1 - np.median(weight) / weight.mean() == pytest.approx(0.02, rel=0.5)
