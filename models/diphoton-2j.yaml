# Rebuilds diphoton-2j.ampnn: see docs/models.md.
process: g g -> a a g g
seed: 1

# The amplitude depends only on ratios of invariants, so the highest energy covers the lower ones.
collider:
  energy: 14000

cuts:
  leading_photon_pt: 30
  photon_pt: 20
  photon_eta: 2.7
  isolation_radius: 0.3
  jet_pt: 15
  jet_eta: 5.5
  jet_radius: 0.3
  separation: 0.3

sampling:
  points: 280000

training:
  layers: [96, 96, 96, 16]
  steps: 150000
