# e+ e- -> 3 jets at NLO on the Z pole: jet rates and thrust, with shipped models.
# The masses and the width are Sherpa's defaults, which those models were trained for.
process: e- e+ -> j j j [mt=173.21 mw=80.385 mz=91.1876 wz=2.4952]
seed: 1

# Leave this out to train a model for each subprocess, which needs MadGraph.
model: shipped

collider:
  energy: 91.2  # GeV; it is the renormalisation scale too

# Three Durham jets at this resolution. The histograms start where the cut has no effect.
cuts:
  jet_y: 0.001

generation:
  events: 400000
  scale_variations: true
  integration_error: 0.01
