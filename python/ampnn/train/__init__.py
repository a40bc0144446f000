"""Training, the only part of ampnn that uses TensorFlow."""
