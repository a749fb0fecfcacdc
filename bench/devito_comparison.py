"""Times Euler steps of the heat equation in equipde and in Devito, turn by turn in one run.

Both solve the same problem with the same precision and threads. equipde fills its four walls at every step;
Devito's halo is left at zero. Devito's compile time is not counted, and it gets the best of its tunings.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
DT = 0.1
PRECISIONS = {"f32": np.float32, "f64": np.float64}
# equipde's operator, and the order of Devito's cross stencil that it is timed against.
PAIRS = (("fd2", 2), ("learned", 8), ("fd8", 8))
DEVITO_TUNINGS: tuple[dict[str, bool], ...] = ({}, {"blockinner": True, "blockrelax": True})

CASE = """
[grid]
x = [0, {cells}]
y = [0, {cells}]
cells = [{cells}, {cells}]
[fields.u]
equation = "u_t = lap(u)"
initial = "2 + sin(0.3*x) * cos(0.2*y)"
[fields.u.boundary]
all = {{ value = 0 }}
[time]
end = {end}
dt = {dt}
frames = 1
scheme = "euler"
"""


class Equipde:
    def __init__(self, options: argparse.Namespace, folder: Path, operator: str, precision: str) -> None:
        case = folder / "case.toml"
        case.write_text(CASE.format(cells=options.cells, end=options.steps * DT, dt=DT))
        self.output = folder / "run.h5"
        self.command = [options.program, "solve", case, "-o", self.output, "--overwrite", "--json"]
        self.command += ["--device", "cpu", "--threads", str(options.threads)]
        self.command += ["--set", f"solver.operator={operator}", "--set", f"solver.precision={precision}"]

    def seconds(self) -> float:
        return float(json.loads(subprocess.check_output(self.command))["stepping_seconds"])

    def field(self) -> Any:
        with h5py.File(self.output) as run:
            return run["u"][-1]


class Devito:
    def __init__(self, options: argparse.Namespace, order: int, precision: str) -> None:
        import devito  # after its environment is set

        cells = options.cells
        grid = devito.Grid(
            shape=(cells, cells), extent=(cells - 1.0, cells - 1.0), dtype=PRECISIONS[precision]
        )
        self.u = devito.TimeFunction(name="u", grid=grid, space_order=order)
        self.steps = options.steps
        centres = np.arange(cells) + 0.5
        self.initial = 2 + np.outer(np.cos(0.2 * centres), np.sin(0.3 * centres))

        update = devito.Eq(self.u.forward, self.u + DT * self.u.laplace)
        operators = [devito.Operator(update, opt=("advanced", tuning)) for tuning in DEVITO_TUNINGS]
        for operator in operators:
            operator.apply(time_M=1)
        self.operator = min(operators, key=self.seconds_with)

    def seconds_with(self, operator: Any) -> float:
        self.u.data[0] = self.initial
        start = time.perf_counter()
        operator.apply(time_M=self.steps - 1)
        return time.perf_counter() - start

    def seconds(self) -> float:
        return self.seconds_with(self.operator)

    def field(self) -> Any:
        return self.u.data[self.steps % 2]


def compare(options: argparse.Namespace, folder: Path, operator: str, order: int, precision: str) -> str:
    ours = Equipde(options, folder, operator, precision)
    theirs = Devito(options, order, precision)
    rounds = [(ours.seconds(), theirs.seconds()) for _ in range(options.rounds)]

    # The two treat walls differently, so they are compared away from them.
    middle = (slice(options.cells // 4, -options.cells // 4),) * 2
    difference = np.abs(ours.field()[middle] - theirs.field()[middle]).max()

    def rate(side: int, pick: Callable[[list[float]], float]) -> float:
        return float(options.cells**2 * options.steps / pick([times[side] for times in rounds]) / 1e9)

    typical = [rate(side, statistics.median) for side in (0, 1)]
    best = [rate(side, min) for side in (0, 1)]
    return (
        f"| `{operator}` | {order} | {precision} | {typical[0]:.2f} | {typical[1]:.2f} "
        f"| {typical[0] / typical[1]:.2f} | {best[0] / best[1]:.2f} | {difference:.0e} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=ROOT / "build/bin/equipde")
    parser.add_argument("--cells", type=int, default=4096, help="along each side")
    parser.add_argument("--steps", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    os.environ.update(DEVITO_LANGUAGE="openmp", DEVITO_LOGGING="ERROR", OMP_NUM_THREADS=str(options.threads))

    print(f"{options.cells}^2 cells, {options.steps} steps, {options.threads} threads.")
    print(f"Rates are Gcell/s, the median of {options.rounds} rounds.\n")
    print(
        "| Operator | Devito's order | Precision | equipde | Devito | Ratio | Ratio of bests | Difference |"
    )
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for operator, order in PAIRS:
            for precision in PRECISIONS:
                print(compare(options, Path(folder), operator, order, precision), flush=True)


if __name__ == "__main__":
    main()
