"""Tells scikit-build-core which torch the wheel needs: the one at hand, since LibTorch has no stable ABI."""

from collections.abc import Mapping
from importlib.metadata import version


def dynamic_metadata(
    settings: Mapping[str, list[str]], project: Mapping[str, object]
) -> dict[str, list[str]]:
    return {"dependencies": [*settings["beside"], f"torch=={version('torch')}"]}


def dynamic_wheel(settings: Mapping[str, object]) -> dict[str, bool]:
    """A wheel's pin may differ from that of the source archive that it was built from."""
    return {"dependencies": True}
