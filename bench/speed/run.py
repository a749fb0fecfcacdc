"""Times equipde against its peers, and prints the tables of docs/benchmarks.md."""

import argparse
import importlib
import os
from pathlib import Path

from report import Options

PARTS = ("rates", "accuracy", "whole_runs", "invariants", "fairness", "interfaces", "scaling", "ranks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", nargs="+", default=[], help="words that a row's description must have")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    given = parser.parse_args()

    # The peers read these when they are imported.
    os.environ.update(DEVITO_LANGUAGE="openmp", DEVITO_LOGGING="ERROR", NUMBA_NUM_THREADS=str(given.threads))
    for part in given.parts:
        importlib.import_module(part).main(
            Options(given.build.resolve(), given.threads, given.rounds, given.only)
        )


if __name__ == "__main__":
    main()
