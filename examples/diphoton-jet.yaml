# g g -> photon photon gluon at 1 TeV, in the setting of arXiv:2106.09474.
# docs/card.md lists every key.
process: g g -> a a g
seed: 1

collider:
  energy: 1000  # GeV
  pdf: NNPDF30_nlo_as_0118
  scale: 91.188

cuts:
  leading_photon_pt: 40
  photon_pt: 30
  photon_eta: 2.37
  isolation_radius: 0.4
  isolation_epsilon: 0.05
  jet_pt: 20
  jet_eta: 5
  jet_radius: 0.4
  separation: 0.4

sampling:
  points: 30000

generation:
  events: 20000
  integration_error: 0.003
