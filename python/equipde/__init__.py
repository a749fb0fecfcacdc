"""An equivariant PDE solver. PyTorch is imported only by training, deep networks and `equipde.nn`."""

from equipde._core import InputError
from equipde._core import version as __version__

__all__ = ["InputError", "__version__"]
