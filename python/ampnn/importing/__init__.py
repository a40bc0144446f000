"""What users already have: arrays of points, and the models of n3jet_diphoton."""
