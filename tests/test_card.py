import pytest

from ampnn import AmpnnError
from ampnn.card import Card, read_card
from support import ROOT, refusal

PROCESS = "process: g g -> a a g\n"


def card_from(text, tmp_path):
    (tmp_path / "card.yaml").write_text(text, "utf-8", newline="")
    return read_card(tmp_path / "card.yaml")


@pytest.mark.parametrize(
    "path", [*ROOT.glob("examples/*.yaml"), *ROOT.glob("models/*.yaml")], ids=str
)
def test_committed_cards_are_valid(path):
    assert read_card(path).process.startswith(("21 21 -> 2", "11 -11 -> "))


def test_card_as_people_type_it(tmp_path):
    typed = "\ufeff# title\r\n\r\nprocess: G G > A A G\r\ncuts:\r\nsampling:\r\n  points: 1e5\r\n"
    assert card_from(typed, tmp_path) == Card(
        process="21 21 -> 22 22 21", sampling={"points": 100000}
    )


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("sampling: {points: 100k}", "sampling: {points: 100000}"),
        ("sampling: {points: 1.1 K, grid: Unit}", "sampling: {points: 1100, grid: unit}"),
        ("generation: {events: 2.5M}", "generation: {events: 2500000}"),
        ("generation: {events: 100_000}", "generation: {events: 100000}"),
        ("collider: {energy: 13.6 TeV, scale: 0.0912tev}", "collider: {scale: 91.2}"),
        ("cuts: {jet_pt: 25 GeV, photon_pt: 2e4 MeV}", "cuts: {jet_pt: 25, photon_pt: 20}"),
        ("training: {method: FKS, loss: MSLE}", "training: {method: fks, loss: msle}"),
        ("model: Diphoton-1J", "model: diphoton-1j"),
        ("cuts: {jet_pt: &pt 35, photon_pt: *pt}", "cuts: {jet_pt: 35, photon_pt: 35}"),
    ],
)
def test_numbers_and_names_as_people_type_them(typed, clean, tmp_path):
    typed, clean = (card_from(PROCESS + text, tmp_path) for text in (typed, clean))
    assert typed.model_dump_json() == clean.model_dump_json()


def test_a_pasted_process(tmp_path):
    assert card_from('process: "g\\xa0g\\u2009-> a a g"', tmp_path) == card_from(PROCESS, tmp_path)


def test_model_path_is_taken_from_the_cards_folder(tmp_path):
    assert card_from(PROCESS + "model: my 1.ampnn", tmp_path).model == f"{tmp_path}/my 1.ampnn"
    assert card_from(PROCESS + "model: diphoton-1j", tmp_path).model == "diphoton-1j"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PROCESS + "cuts: {jet_pT: 30}", "cuts: unknown key 'jet_pT'; did you mean 'jet_pt'?"),
        ("proces: g g -> a a", "unknown key 'proces'; did you mean 'process'?"),
        (PROCESS + "training: {zzz: 1}", "the keys here are method, replicas"),
        (PROCESS + "training: {method: FSK}", "must be one of precise, fks, naive"),
        (PROCESS + "training: {y_p: 0.1}", "'y_p' is a setting of fks, not of precise"),
        (PROCESS + "training: {method: naive, steps: 9}", "of precise, not of naive"),
        (PROCESS + "training: {method: fks, y_p: 2}", "training.y_p: Input should be less than 1"),
        (PROCESS + "training: {shared_layers: 4}", "less than the number of layers"),
        (PROCESS + "target: {max_points: 50000}", "give median_error, error_99 or both"),
        (PROCESS + "target: {error_99: 1e-3, max_points: 10}", "at least sampling.points"),
        (PROCESS + "target: {error_99: 1e-3}\nmodel: exact", "trains by `precise`"),
        (PROCESS + "cuts: {jet_pt: 30}\ncuts: {jet_eta: 3}", "line 3: 'cuts' is repeated"),
        (PROCESS + "cuts: {jet_pt: 0}", "cuts.jet_pt: Input should be greater than 0"),
        (PROCESS + "cuts: {jet_pt: nan}", "cuts.jet_pt: Input should be a finite number"),
        (PROCESS + "cuts: {jet_pt: yes}", "cuts.jet_pt: expected a number"),
        (PROCESS + "cuts: {jet_pt: 1:30}", "cuts.jet_pt: expected a number in GeV"),
        (PROCESS + "collider:\n  energy: 13,6 TeV", "collider.energy: expected a number in GeV"),
        (PROCESS + "cuts: {jet_eta: 5 GeV}", "cuts.jet_eta: Input should be a valid number"),
        (PROCESS + "generation: {events: 10.000}", "'10.000' can be read in two ways"),
        (PROCESS + "generation: {events: 10 thousand}", "such as 100000, 1e5 or 100k"),
        (PROCESS + "generation: {events: 1.2345k}", "got a number with a fractional part"),
        (PROCESS + "cuts: {photon_eta: '2,37'}", "cuts.photon_eta: Input should be a valid number"),
        (PROCESS + "sampling: {points: 1e9}", "less than or equal to 10000000"),
        (PROCESS + "collider: {scale: mz}", "collider.scale: expected a scale in GeV"),
        (PROCESS + "collider: {pdf: 'x; EVENTS 1'}", "collider.pdf: String should match"),
        (PROCESS + "generation: {analyses: ['--help']}", "analyses.0: String should match"),
        (PROCESS + "seed: !!python/name:os.getpid", "could not determine a constructor"),
        (PROCESS + "cuts:\n\tjet_pt: 3", "line 3: found character"),
        ("process: g g -> g g", "not loop-induced"),
        ("process: g g -> e- e+ g", "use `ampnn sample --sherpa-card`"),
        ("process: g g -> H g\ncollider: {scale: m_aa}", "m_aa needs a process with two photons"),
        (PROCESS + "generation: {reweight: some}", "generation.reweight: the policy 'some' is not"),
        (PROCESS + "exact: {path: libnjet2.so}", "'path' does not apply to the provider builtin"),
        (PROCESS + "exact: {provider: njet, order: ['1 2 -> 3']}", "order.0: String should match"),
        ("seed: 2", "process: Field required"),
        ("", "expected keys and values"),
    ],
)
def test_faults_are_named(text, cause, tmp_path):
    with pytest.raises(AmpnnError) as raised:
        card_from(text, tmp_path)
    assert cause in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_bare_off_is_a_policy(tmp_path):
    card = card_from(PROCESS + "generation: {reweight: off}", tmp_path)
    assert card.generation.reweight == "off"


def test_leading_zeros_are_decimal(tmp_path):
    assert card_from(PROCESS + "cuts: {jet_pt: 030}", tmp_path).cuts.jet_pt == 30


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("generation: {evnts: 5}", "did you mean 'events'?"),
        ("model: gone.ampnn", "'gone.ampnn': No such file"),
        ("model: diphoton-2j", "not for 21 21 -> 22 22 21"),
        ("collider: {pdf: Nonesuch}", "cannot load the PDF set 'Nonesuch'"),
        ("collider: {energy: 13.6}", "13.6 GeV cannot produce"),
        ("sampling: {points: 10}", "training needs at least 200"),
        ("generation: {analyses: [NO_SUCH]}", "no analysis called NO_SUCH"),
    ],
)
def test_a_bad_study_stops_at_once_and_leaves_nothing(text, cause, tmp_path):
    (tmp_path / "card.yaml").write_text(PROCESS + text)
    assert cause in refusal("run", "card.yaml", cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["card.yaml"]
