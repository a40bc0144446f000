"""Training, the only part of ampnn that uses Keras. Modules import it only once they need it."""
