"""Times Euler steps in equipde and in a peer, turn by turn in one run, with the same precision and threads."""

import argparse
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from problems import ALLEN_CAHN, GRAY_SCOTT, HEAT, PRECISIONS
from steppers import Devito, Equipde, Job, PyPde, Stepper

# The problem, equipde's operator, and the order of Devito's cross stencil; None stands for py-pde.
CONTESTS = (
    (HEAT, "fd2", 2),
    (HEAT, "learned", 8),
    (HEAT, "fd8", 8),
    (ALLEN_CAHN, "fd2", 2),
    (GRAY_SCOTT, "fd2", 2),
    (ALLEN_CAHN, "fd2", None),
    (GRAY_SCOTT, "fd2", None),
)


def measure(job: Job, ours: Stepper, theirs: Stepper, rounds: int) -> list[str]:
    """Both median rates, their ratio, the range of the rounds' ratios, and how far the results differ."""
    cells = job.problem.cells
    rates = cells**2 * job.steps / 1e9 / np.array([(ours.seconds(), theirs.seconds()) for _ in range(rounds)])
    our_rate, their_rate = np.median(rates, axis=0)
    ratios = rates[:, 0] / rates[:, 1]
    # Walls are treated differently, so the results are compared away from them.
    middle = (slice(cells // 4, -cells // 4),) * 2
    difference = np.abs(ours.field()[middle] - theirs.field()[middle]).max()
    spread = f"{ratios.min():.1f}-{ratios.max():.1f}"
    return [
        f"{our_rate:.2f}",
        f"{their_rate:.2f}",
        f"{our_rate / their_rate:.2f}",
        spread,
        f"{difference:.0e}",
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build/bin/equipde")
    parser.add_argument("--cells", type=int, help="along each side, in place of each problem's own")
    parser.add_argument("--steps", type=int, default=127)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", nargs="+", default=[], help="words that a row's description must have")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    threads = str(options.threads)
    os.environ.update(DEVITO_LANGUAGE="openmp", DEVITO_LOGGING="ERROR")
    os.environ.update(OMP_NUM_THREADS=threads, NUMBA_NUM_THREADS=threads)

    print(
        f"{options.steps} steps on {threads} threads. Rates are Gcell/s, the median of {options.rounds} rounds.\n"
    )
    print("| Problem | Operator | Peer | Precision | equipde | Peer | Ratio | By round | Difference |")
    print("|---" * 9 + "|")
    for problem, operator, order in CONTESTS:
        for precision in PRECISIONS if order else ["f64"]:
            job = Job(replace(problem, cells=options.cells or problem.cells), precision, options.steps)
            peer = f"Devito, order {order}" if order else "py-pde"
            row = [f"{problem.name}, {job.problem.cells}²", f"`{operator}`", peer, precision]
            if not all(word in " ".join(row) for word in options.only):
                continue
            with tempfile.TemporaryDirectory() as folder:
                ours = Equipde(job, operator, options.program, options.threads, Path(folder))
                row += measure(job, ours, Devito(job, order) if order else PyPde(job), options.rounds)
            print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
