"""Whole processes at their default settings, against py-pde."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from fairness import relative_error
from problems import INITIAL, NONLINEAR, Problem
from report import Options, in_turns, print_head, print_row, timed

import equipde

CELLS = 256
PERIOD = 128
END = 20
REFINEMENT = 3


def case_of(problem: Problem, side: int, cells: int) -> dict[str, Any]:
    return {
        "grid": {"x": [0, side], "y": [0, side], "cells": [cells, cells], "periodic": ["x", "y"]},
        "fields": {
            f: {"equation": f"{f}_t = {rate}", "initial": INITIAL} for f, rate in problem.rates.items()
        },
        "time": {"end": END},
    }


def reference_of(problem: Problem) -> Any:
    fine = case_of(problem, PERIOD, PERIOD * REFINEMENT)
    run = equipde.solve(fine, overrides={"solver.operator": "fd8", "time.tolerance": 1e-7, "time.frames": 1})
    centres = slice(REFINEMENT // 2, None, REFINEMENT)
    return np.tile(run["u"][-1][centres, centres], (CELLS // PERIOD,) * 2)


def measure(options: Options, problem: Problem, folder: Path) -> None:
    case = case_of(problem, CELLS, CELLS)
    (folder / "case.toml").write_text(tomli_w.dumps(case))
    command = [str(options.build / "bin/equipde"), "solve", "case.toml", "-o", "run.h5", "--overwrite"]
    (ours,) = in_turns(options, timed(lambda: subprocess.check_output(command, cwd=folder)))

    script = [
        sys.executable,
        str(Path(__file__).with_name("py_pde_run.py")),
        problem.name,
        str(CELLS),
        str(END),
        "u.npy",
    ]
    printed = []
    whole = timed(
        lambda: printed.append(subprocess.check_output(script, cwd=folder, stderr=subprocess.DEVNULL))
    )()
    theirs = whole - float(printed[0])

    reference = reference_of(problem)
    errors = (relative_error(u, reference) for u in (equipde.solve(case)["u"][-1], np.load(folder / "u.npy")))
    print_row(
        problem.name, ours, theirs, theirs / ours, *(f"{error:.0e}" for error in errors), whole - theirs
    )


def main(options: Options) -> None:
    columns = (
        "Problem",
        "equipde",
        "py-pde",
        "Ratio",
        "equipde's error",
        "py-pde's",
        "Compiling, not counted",
    )
    print_head(f"Seconds for a whole process, on {CELLS}² to t = {END}", *columns)
    for problem in NONLINEAR:
        if options.selects(problem.name):
            with tempfile.TemporaryDirectory() as folder:
                measure(options, problem, Path(folder))
