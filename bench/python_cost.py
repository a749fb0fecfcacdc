"""Times calls from Python against the same jobs on the command line, turn by turn."""

import argparse
import contextlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import equipde


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--turns", type=int, default=7)
    arguments = parser.parse_args()
    program = arguments.program.resolve()

    plate, drop = equipde.examples / "plate.toml", equipde.examples / "allen-cahn.toml"
    larger = {"grid.cells": [384, 384]}
    field = np.random.default_rng(0).random((2048, 2048))
    solve_larger = ["solve", str(drop), "--set", "grid.cells=[384,384]"]
    jobs: dict[str, tuple[list[str], Callable[[], object]]] = {
        "solve, plate": (["solve", str(plate)], partial(equipde.solve, plate)),
        "solve, Allen-Cahn 384^2": (solve_larger, partial(equipde.solve, drop, overrides=larger)),
        "solve_to_file, the same": (
            solve_larger,
            partial(equipde.solve_to_file, drop, "call.h5", overrides=larger, overwrite=True),
        ),
        "invariants, 2048^2": (
            ["invariants", "field.npy", "--spacing", "1"],
            partial(equipde.invariants, field, 1),
        ),
        "train": (["train"], partial(equipde.train, "call.h5", overwrite=True)),
    }

    print(f"{'median seconds':<26}{'command':>10}{'call':>10}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        np.save("field.npy", field)
        for name, (words, call) in jobs.items():
            line = [str(program), *words, "-o", "command.h5", "--overwrite"]
            command = partial(subprocess.run, line, check=True, capture_output=True)
            turns = [(seconds(command), seconds(call)) for _ in range(arguments.turns)]
            by_command, by_call = map(statistics.median, zip(*turns, strict=True))
            print(f"{name:<26}{by_command:>10.4f}{by_call:>10.4f}{by_call / by_command:>8.2f}", flush=True)


if __name__ == "__main__":
    main()
