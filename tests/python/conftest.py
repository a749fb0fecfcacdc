"""By hand: PYTHONPATH=build/python .deps/python/bin/pytest tests/python -m "not slow"."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build(root):
    return Path(os.environ.get("EQUIPDE_BUILD", root / "build"))


@pytest.fixture(scope="session")
def program(build):
    """The path of the `equipde` program."""
    return build / "bin" / "equipde"


@pytest.fixture(scope="session")
def outside():
    """An environment that leads to nothing of the build."""
    return {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "EQUIPDE_BUILD")}
