"""Loads the models library, on demand."""

import importlib

from equipde import _core


def load() -> None:
    """Registers `torch.ops.equipde`. Importing torch comes first, since that is what finds LibTorch."""
    importlib.import_module("torch")
    _core.load_models()
