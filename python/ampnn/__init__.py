"""Neural surrogates for one-loop matrix elements."""

from ampnn._core import VERSION, AmpnnError
from ampnn.providers import Model, Provider, Result, exact, load

__all__ = ["AmpnnError", "Model", "Provider", "Result", "exact", "load"]
__version__ = VERSION
