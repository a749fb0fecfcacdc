"""Error against time for five operators in the one engine, and for a transform solver where one applies."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pyfftw
from cases import BROADBAND, SMOOTH, Array, Waves, growth, plate
from report import Options, print_head, print_row, timed

import equipde

OPERATORS = ("learned", "fd2", "iso2", "iso4", "fd8")
GRIDS = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
TOLERANCES = [10.0**-k for k in range(2, 13)]
LONGEST_SECONDS = 0.1
PLANNING = ("FFTW_MEASURE",)

Point = tuple[float, float]
"""Seconds, and the relative L2 error."""


def relative_error(computed: Any, exact: Array) -> float:
    return float(np.linalg.norm(computed - exact) / np.linalg.norm(exact))


def exact_of(case: dict[str, Any]) -> Array:
    """Evaluated once per grid, since the plate's series costs more than its runs."""
    field = {"equation": "u_t = 0", "initial": case["fields"]["u"]["exact"]}
    formula = (
        field["initial"]
        .replace("*t)", f"*{case['time']['end']})")
        .replace("* t)", f"* {case['time']['end']})")
    )
    return np.asarray(
        equipde.solve(case | {"fields": {"u": field | {"initial": formula}}})["u"][0], dtype=np.float64
    )


def stencil_points(options: Options, case: dict[str, Any], exact: Array, operator: str) -> Iterator[Point]:
    """Tightens the tolerance until the grid's own error is left."""
    errors = [np.inf, np.inf]
    for tolerance in TOLERANCES:
        overrides = {"solver.operator": operator, "time.tolerance": tolerance}
        runs = [
            equipde.solve(case, overrides=overrides, device="cpu", threads=1) for _ in range(options.rounds)
        ]
        seconds = min(run.summary["stepping_seconds"] for run in runs)
        errors.append(relative_error(runs[0]["u"][-1], exact))
        yield seconds, errors[-1]
        if seconds > LONGEST_SECONDS / 2 or errors[-1] > 0.7 * errors[-3]:
            return


def fastest(job: Callable[[], object]) -> float:
    return min(timed(job)() for _ in range(20))


def periodic_transform(waves: Waves, cells: int, exact: Array) -> Point:
    u = pyfftw.empty_aligned((cells, cells))
    modes = pyfftw.empty_aligned((cells, cells // 2 + 1), dtype=complex)
    forward = pyfftw.FFTW(u, modes, axes=(0, 1), flags=PLANNING)
    backward = pyfftw.FFTW(modes, u, axes=(0, 1), direction="FFTW_BACKWARD", flags=PLANNING)
    initial = waves.values(cells, 0)
    decay = np.exp(-((2 * np.pi * np.fft.fftfreq(cells, 1 / cells)) ** 2) * waves.end)
    factors = np.outer(decay, decay[: cells // 2 + 1]) / cells**2

    def solve() -> None:
        u[:] = initial
        forward.execute()
        np.multiply(modes, factors, out=modes)
        backward.execute()

    return fastest(solve), relative_error(u, exact)


def plate_transform(cells: int, exact: Array) -> Point:
    """The five-point scheme, exactly in time, by sine transforms."""
    u = pyfftw.empty_aligned((cells, cells))
    forward = pyfftw.FFTW(u, u, axes=(0, 1), direction=["FFTW_RODFT10"] * 2, flags=PLANNING)
    backward = pyfftw.FFTW(u, u, axes=(0, 1), direction=["FFTW_RODFT01"] * 2, flags=PLANNING)
    along = (2 * cells * np.sin(np.pi * np.arange(1, cells + 1) / (2 * cells))) ** 2
    rates = np.add.outer(along, along)
    factors = -np.expm1(-rates * plate(cells)["time"]["end"]) / rates / (2 * cells) ** 2

    def solve() -> None:
        u[:] = 0
        u[-1] = 2 * 100 * cells**2
        forward.execute()
        np.multiply(u, factors, out=u)
        backward.execute()

    return fastest(solve), relative_error(u, exact)


# The case on a grid, its transform solver, and the errors at which times are listed.
CASES: dict[
    str, tuple[Callable[[int], dict[str, Any]], Callable[[int, Array], Point] | None, list[float]]
] = {
    "smooth heat": (SMOOTH.case, partial(periodic_transform, SMOOTH), [1e-3, 1e-6]),
    "broadband heat": (BROADBAND.case, partial(periodic_transform, BROADBAND), [1e-3, 1e-5]),
    "plate": (plate, plate_transform, [3e-3, 1e-3]),
    "nonlinear growth": (growth, None, [1e-3, 1e-5]),
}


def frontier(points: list[Point]) -> list[Point]:
    """Those that no quicker one beats."""
    best: list[Point] = []
    for seconds, error in sorted(points):
        if not best or error < best[-1][1]:
            best.append((seconds, error))
    return best


def measure(options: Options, name: str) -> dict[str, list[Point]]:
    case_on, transform, _ = CASES[name]
    points: dict[str, list[Point]] = {label: [] for label in (*OPERATORS, "FFTW")}
    for cells in GRIDS:
        case = case_on(cells)
        exact = exact_of(case)
        del case["fields"]["u"]["exact"]
        for operator in OPERATORS:
            points[operator] += stencil_points(options, case, exact, operator)
        if transform:
            points["FFTW"].append(transform(cells, exact))
    return {label: frontier(own) for label, own in points.items()}


def milliseconds_to(error: float, points: list[Point]) -> float | str:
    return next((1e3 * seconds for seconds, reached in points if reached <= error), "-")


def main(options: Options) -> None:
    print_head(
        "Milliseconds to a relative L2 error, on one thread in f64", "Case", "Error", *OPERATORS, "FFTW"
    )
    figure, panels = plt.subplots(2, 2, figsize=(9, 7), layout="constrained")
    for panel, (name, (_, _, errors)) in zip(panels.flat, CASES.items(), strict=True):
        if not options.selects(name):
            continue
        frontiers = measure(options, name)
        for error in errors:
            print_row(
                name, f"{error:.0e}", *(milliseconds_to(error, points) for points in frontiers.values())
            )
        for label, points in frontiers.items():
            floored = [(seconds, max(error, 2e-9)) for seconds, error in points]
            if floored:
                panel.loglog(
                    *zip(*floored, strict=True), ".-", label=label, linewidth=2.5 if label == "learned" else 1
                )
        panel.set(title=name, xlabel="seconds", ylabel="relative L2 error")
        panel.grid(alpha=0.3)
        panel.legend(fontsize="small")

    picture = options.build / "error-against-time.png"
    figure.savefig(picture, dpi=90)
    print(f"\nDrew {picture}; errors below 2e-9 are drawn there.")
