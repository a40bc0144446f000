# g g -> H g g with the full top loop at 13.6 TeV, showered and hadronised.
# It needs MadGraph: put mg5_aMC on PATH, or give it with AMPNN_MADGRAPH or `exact.path`.
process: g g -> H g g [mt=173 mh=125]
seed: 1

exact:
  provider: madloop

collider:
  energy: 13600  # GeV
  pdf: NNPDF30_nlo_as_0118
  scale: 125

cuts:
  jet_pt: 30
  jet_eta: 4.5
  jet_radius: 0.4

sampling:
  points: 20000

generation:
  events: 1000
  shower: true
  integration_error: 0.01
