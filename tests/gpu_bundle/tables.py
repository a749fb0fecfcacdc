"""Writes the manual's page of GPU measurements from the records of the bundle's steps."""

from collections.abc import Iterable
from typing import Any

Record = dict[str, Any]

SHAPE_COLUMNS = "depth", "tile_columns", "tile_rows", "warps"


def table(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    head = ["| " + " | ".join(header) + " |", "|---" * len(header) + "|"]
    return "\n".join([f"## {title}", "", *(head + lines if lines else ["Unmeasured."])])


def rate_rows(timings: list[dict[str, str]]) -> Iterable[list[str]]:
    def problem(timing: dict[str, str]) -> tuple[str, ...]:
        return tuple(timing[key] for key in ("operator", "scheme", "precision", "fields", "cells"))

    for own in timings:
        if all(own[key] == "0" for key in SHAPE_COLUMNS):
            alike = [timing for timing in timings if problem(timing) == problem(own)]
            best = max(alike, key=lambda timing: float(timing["gcells_per_s"]))
            shape = ", ".join(f"{key} {best[key]}" for key in SHAPE_COLUMNS if best[key] != "0")
            yield [
                *problem(own),
                own["gcells_per_s"],
                f"{best['gcells_per_s']} with {shape}" if shape else "",
            ]


def example_rows(figures: dict[str, Any]) -> Iterable[list[str]]:
    for name, run in sorted(figures.items()):
        if "difference" in run:
            seconds = (f"{run[device]['stepping_seconds']:.3g}" for device in ("own", "cpu"))
            cells = "×".join(map(str, run["own"]["cells"]))
            yield [name, cells, *seconds, f"{run['difference']:.0e}"]


def tables_of(records: dict[str, Record], device: str) -> str:
    figures = {name: record["figures"] for name, record in records.items() if record["verdict"] == "passed"}
    gpu = figures.get("machine", {}).get("gpu", "a GPU")
    source = f"Measured on {gpu}." if figures else "Nothing has been measured on a GPU."
    if device == "cpu":
        source = "A rehearsal on the CPU: no figure here is a GPU's."
    timings = {
        tuple(row[key] for key in list(row)[:-2]): row
        for row in figures.get("bench-sweep", {}).get("rows", [])
    }
    layer_columns = [
        "fields",
        "size",
        "batch",
        "pass",
        "factored_ms",
        "dense_ms",
        "factored_mib",
        "dense_mib",
    ]
    sections = [
        f"# GPU measurements\n\n{source} The [bundle](gpu.md#the-bundle) writes this page.",
        table(
            "Stepping rates",
            ["Operator", "Scheme", "Precision", "Fields", "Cells per side", "Gcell/s", "Faster shape"],
            rate_rows(list(timings.values())),
        ),
        table(
            "Examples",
            ["Step", "Cells", "Seconds", "Seconds on the CPU", "Relative difference"],
            example_rows(figures),
        ),
        table(
            "Group convolution against dense convolution",
            ["Fields", "Size", "Batch", "Pass", "ms", "Dense ms", "MiB", "Dense MiB"],
            ([row[key] for key in layer_columns] for row in figures.get("bench-layers", {}).get("rows", [])),
        ),
    ]
    return "\n\n".join(sections) + "\n"
