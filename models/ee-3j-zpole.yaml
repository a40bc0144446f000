# Rebuilds ee-3j-zpole-d.ampnn and ee-3j-zpole-u.ampnn: see docs/virtuals.md.
# The masses and the width are Sherpa's defaults.
process: e- e+ -> j j j [mt=173.21 mw=80.385 mz=91.1876 wz=2.4952]
seed: 1

# From 88 to 94.4 GeV, which covers LEP's scan of the resonance.
collider:
  energy: 91.2
  energy_spread: 0.035

cuts:
  jet_y: 1e-5

sampling:
  points: 100000

training:
  steps: 40000
