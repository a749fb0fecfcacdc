"""The rate of Euler steps, against Devito."""

from typing import Any

import numpy as np
from devito_steps import Devito
from problems import HEAT, NONLINEAR, PRECISIONS, Problem
from report import Options, in_turns, print_head, print_row

import equipde

# The problem, cells along a side, equipde's operator, the order of Devito's stencil, and the target ratio.
CONTESTS = (
    (HEAT, 256, "fd2", 2, 3),
    (HEAT, 2048, "fd2", 2, 5),
    (HEAT, 4096, "fd2", 2, 5),
    (HEAT, 8192, "fd2", 2, 5),
    (HEAT, 4096, "learned", 8, 2),
    (HEAT, 4096, "fd8", 8, ""),
    *((problem, 2048, "fd2", 2, 2) for problem in NONLINEAR),
)


def measure(options: Options, problem: Problem, cells: int, operator: str, order: int, precision: str) -> Any:
    """Both rates, their ratio, and how far the results differ in the middle, which the walls have not reached."""
    steps = 1023 if cells < 1000 else 127
    case = problem.case(cells, cells, steps, operator, precision)
    peer = Devito(problem, cells, order, precision, options.threads)
    runs: list[equipde.Run] = []

    def our_seconds() -> float:
        runs[:] = [equipde.solve(case, device="cpu", threads=options.threads)]
        return float(runs[0].summary["stepping_seconds"])

    ours, theirs = in_turns(options, our_seconds, lambda: peer.seconds(steps))
    middle = (slice(3 * cells // 8, 5 * cells // 8),) * 2
    difference = np.abs(runs[0]["u"][-1][middle] - peer.field_after(steps)[middle]).max()
    updates = 1e-9 * cells**2 * steps
    return updates / ours, updates / theirs, theirs / ours, f"{difference:.0e}"


def main(options: Options) -> None:
    columns = (
        "Problem",
        "Operator",
        "Devito's order",
        "Precision",
        "equipde",
        "Devito",
        "Ratio",
        "Difference",
    )
    print_head("Euler steps, in Gcell/s", *columns, "Target")
    for problem, cells, operator, order, target in CONTESTS:
        for precision in PRECISIONS:
            row = (f"{problem.name}, {cells}²", f"`{operator}`", order, precision)
            if options.selects(*row):
                print_row(*row, *measure(options, problem, cells, operator, order, precision), target)
