"""Two MPI processes of one thread against one process of two, and the cost of an exchange."""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import tomli_w
from problems import HEAT
from report import Options, in_turns, print_head, print_row

CELLS = 4096
HALO_ROWS = 32
MARGIN_ROWS = 40


def stepping_seconds(options: Options, case: Path, ranks: int, threads: int) -> float:
    launcher = ["mpirun", "--allow-run-as-root", "-n", str(ranks)] if ranks > 1 else []
    command = [
        str(options.build / "bin/equipde"),
        "solve",
        str(case),
        "-o",
        str(case.with_suffix(".h5")),
        "--overwrite",
    ]
    printed = subprocess.check_output([*launcher, *command, "--json", "--device=cpu", f"--threads={threads}"])
    return float(json.loads(printed)["stepping_seconds"])


def exchange_seconds(options: Options, folder: Path) -> float:
    """On bands that are one halo tall, less the time of a single process that computes as many rows."""
    steps = 2047
    split = HEAT.case(CELLS, 2 * HALO_ROWS, steps, "learned", "f64")
    split["grid"]["periodic"] = ["y"]
    alone = HEAT.case(CELLS, HALO_ROWS + 2 * MARGIN_ROWS, steps, "learned", "f64")
    (folder / "split.toml").write_text(tomli_w.dumps(split))
    (folder / "alone.toml").write_text(tomli_w.dumps(alone))
    with_exchanges, without = in_turns(
        options,
        partial(stepping_seconds, options, folder / "split.toml", 2, 1),
        partial(stepping_seconds, options, folder / "alone.toml", 1, 1),
    )
    return (with_exchanges - without) / (steps / 8)


def main(options: Options) -> None:
    print_head(
        f"Euler steps on {CELLS}² in f64, in Gcell/s", "Operator", "Two threads", "Two processes", "Share"
    )
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "case.toml")
        for operator, steps in (("fd2", 511), ("learned", 127)):
            case.write_text(tomli_w.dumps(HEAT.case(CELLS, CELLS, steps, operator, "f64")))
            threads, ranks = in_turns(
                options, *(partial(stepping_seconds, options, case, n, 2 // n) for n in (1, 2))
            )
            updates = 1e-9 * CELLS**2 * steps
            print_row(f"`{operator}`", updates / threads, updates / ranks, f"{threads / ranks:.0%}")
        print(
            f"\nAn exchange of {CELLS} columns with two neighbours: {1e3 * exchange_seconds(options, Path(folder)):.2f} ms"
        )
