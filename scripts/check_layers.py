"""Checks that each source includes only from its own folder and those below it, and that no folder is crowded."""

import re
import sys
from collections import Counter
from pathlib import Path

MOST_SOURCES_IN_A_FOLDER = 35

# Lowest first. docs/architecture.md says what each one holds.
LAYERS = [
    "kernels",
    *(f"data/{name}" for name in ("base", "files", "settings", "hdf5", "formats", "runs", "pictures")),
    *(f"solver/{name}" for name in ("expressions", "devices", "operators", "cases", "equations", "engine")),
    *(f"solver/{name}" for name in ("stepping", "readout", "runs", "analysis")),
    "models",
    "cli",
    "python",
    "bench",
    "tests",
]
INCLUDE = re.compile(r'^#include "(\w+/[^"]+)"', re.MULTILINE)
TORCH = re.compile(r"^#include <(torch|ATen|c10)/", re.MULTILINE)


def layer_of(source: Path) -> str | None:
    """An entry point, at the top of data/ or solver/, is of the folder that implements it, or else the lowest."""
    if own := [layer for layer in LAYERS if source.is_relative_to(layer)]:
        return own[0]
    if len(source.parts) != 2 or source.suffix != ".hpp":
        return None
    below = [layer for layer in LAYERS if Path(layer).parent == source.parent]
    implementing = [layer for layer in below if Path(layer, f"{source.stem}.cpp").exists()]
    return next(iter(implementing + below), None)


def faults_of(source: Path) -> list[str]:
    layer = layer_of(source)
    if layer is None:
        return [f"{source}: is in none of the layers"]
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    text = source.read_text()
    faults = [
        f"{source}: {layer}/ may not include {header}"
        for header in INCLUDE.findall(text)
        if layer_of(Path(header)) not in allowed
    ]
    if "models" not in allowed and TORCH.search(text):
        faults.append(f"{source}: {layer}/ may not include LibTorch")
    return faults


def main() -> int:
    sources = [Path(argument) for argument in sys.argv[1:]]
    faults = [fault for source in sources for fault in faults_of(source)]
    for folder, count in Counter(source.parent for source in sources).items():
        if count > MOST_SOURCES_IN_A_FOLDER:
            faults.append(f"{folder}/ holds {count} sources; split it to at most {MOST_SOURCES_IN_A_FOLDER}")
    print("\n".join(faults) or f"layers: {len(sources)} sources are in order")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
