"""An equivariant PDE solver. PyTorch is imported only by training, deep networks and `equipde.nn`."""

from pathlib import Path

from equipde._commands import Run, compare, invariants, pinn, solve, solve_to_file, train
from equipde._core import Diverged, InputError
from equipde._core import version as __version__

examples = Path(__file__).parent / "examples"
"""The folder of example cases."""

__all__ = [
    "Diverged",
    "InputError",
    "Run",
    "__version__",
    "compare",
    "examples",
    "invariants",
    "pinn",
    "solve",
    "solve_to_file",
    "train",
]
