# Makes a model like ee-5j.ampnn: see docs/virtuals.md.
process: e- e+ -> d d~ g g g
seed: 1

collider:
  energy: 1000

sampling:
  points: 22000

training:
  steps: 20000
