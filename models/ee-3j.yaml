# Rebuilds ee-3j.ampnn: see docs/virtuals.md.
process: e- e+ -> d d~ g
seed: 1

collider:
  energy: 1000

sampling:
  points: 100000

training:
  steps: 40000
