# Makes a model like ee-4j.ampnn: see docs/virtuals.md.
process: e- e+ -> d d~ g g
seed: 1

collider:
  energy: 1000

sampling:
  points: 200000

training:
  steps: 80000
