# Rebuilds diphoton-0j.ampnn: see docs/models.md.
process: g g -> a a
seed: 1

# The amplitude depends only on ratios of invariants, so the highest energy covers the lower ones.
collider:
  energy: 14000

cuts:
  leading_photon_pt: 30
  photon_pt: 20
  photon_eta: 2.7

sampling:
  points: 10000

training:
  layers: [16, 16]
  steps: 20000
  batch: 512
