"""The time to a given error on broadband heat, against Devito. Each side searches for its best settings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from cases import BROADBAND
from devito_steps import Devito
from problems import HEAT
from report import Options, in_turns, print_head, print_row

import equipde

ERRORS = (1e-2, 1e-3, 1e-4)
# The error does not depend on the number of tiles, so the search uses one and the timing many.
TILES = 16
GRIDS = [round(32 * 2 ** (k / 8)) for k in range(60)]
STEP_COUNTS = sorted({round(2 ** (k / 8)) for k in range(130)})
DEVITO_ORDERS = (2, 4, 6, 8, 12, 16)
# A larger or longer run of Devito's is timed at this size, and scaled.
LARGEST_TIMED_GRID = 4096
MOST_TIMED_UPDATES = 500_000_000


@dataclass(frozen=True)
class EulerPlan:
    order: int
    cells: int
    steps: int


def central_symbol(order: int, angle: Any) -> Any:
    half = order // 2
    weights = [
        2 * (-1) ** (k + 1) * math.comb(order, half - k) / (k * k * math.comb(order, half))
        for k in range(1, half + 1)
    ]
    return sum(2 * weight * (np.cos(k * angle) - 1) for k, weight in enumerate(weights, start=1))


def euler_plan(order: int, error: float) -> EulerPlan:
    """The least work, from the scheme's exact effect on each wave. Errors in space and time may cancel."""
    m, n, _ = np.array(BROADBAND.modes).T
    exact = np.exp(-4 * np.pi**2 * (m * m + n * n) * BROADBAND.end)
    plans = []
    for cells in GRIDS:
        rates = cells**2 * (
            central_symbol(order, 2 * np.pi * m / cells) + central_symbol(order, 2 * np.pi * n / cells)
        )
        fewest = -(cells**2) * central_symbol(order, np.pi) * BROADBAND.end
        for steps in (count for count in STEP_COUNTS if count >= fewest):
            computed = (1 + rates * BROADBAND.end / steps) ** steps
            if np.linalg.norm(computed - exact) <= error * np.linalg.norm(exact):
                plans.append(EulerPlan(order, cells, steps))
                break
    return min(plans, key=lambda plan: plan.cells**2 * plan.steps)


@cache
def devito_on(cells: int, order: int, threads: int) -> Devito:
    return Devito(HEAT, cells, order, "f32", threads)


def devito_seconds(plan: EulerPlan, threads: int) -> float:
    cells = min(plan.cells * TILES, LARGEST_TIMED_GRID)
    steps = min(plan.steps, MOST_TIMED_UPDATES // cells**2)
    scale = (plan.cells * TILES / cells) ** 2 * plan.steps / steps
    return scale * devito_on(cells, plan.order, threads).seconds(steps)


def solved(cells: int, tiles: int, timing: dict[str, Any], threads: int) -> dict[str, Any]:
    case = BROADBAND.case(cells, tiles)
    case["time"] |= timing
    case["solver"] = {"precision": "f32"}
    return equipde.solve(case, device="cpu", threads=threads).summary


def our_plans(error: float) -> Iterator[tuple[int, dict[str, Any]]]:
    """With `learned`, for each scheme, the grid and step that reach the error in the fewest cell updates."""
    for scheme in ("euler", "auto"):
        found = []
        for cells in GRIDS[:14]:
            for steps in STEP_COUNTS[: STEP_COUNTS.index(256)]:
                timing = {"scheme": scheme, "dt": BROADBAND.end / steps}
                try:
                    summary = solved(cells, 1, timing, 1)
                except equipde.InputError:  # The step is unstable.
                    continue
                if summary["errors"]["u"]["relative_l2"] <= error:
                    found.append((cells**2 * summary["operator_applications"], cells, timing))
                    break
        if found:
            yield min(found, key=lambda plan: plan[0])[1:]


def compare_at(options: Options, error: float) -> None:
    def our_seconds(plan: tuple[int, dict[str, Any]]) -> float:
        summary = solved(plan[0], TILES, plan[1], options.threads)
        assert summary["errors"]["u"]["relative_l2"] <= 1.01 * error
        return float(summary["stepping_seconds"])

    ours = min(our_plans(error), key=lambda plan: min(our_seconds(plan) for _ in range(3)))
    plans = [euler_plan(order, error) for order in DEVITO_ORDERS]
    best = min(plans, key=lambda plan: min(devito_seconds(plan, options.threads) for _ in range(2)))
    our_time, best_time, default_time = in_turns(
        options,
        lambda: our_seconds(ours),
        lambda: devito_seconds(best, options.threads),
        lambda: devito_seconds(plans[0], options.threads),
    )
    our_steps = round(BROADBAND.end / ours[1]["dt"])
    print_row(
        f"{error:.0e}",
        f"{ours[0] * TILES}², {our_steps} `{ours[1]['scheme']}` steps",
        1e3 * our_time,
        f"order {best.order}, {best.cells * TILES}², {best.steps} steps",
        best_time / our_time,
        f"{plans[0].cells * TILES}², {plans[0].steps} steps",
        default_time / our_time,
    )


def main(options: Options) -> None:
    columns = ("Error", "`learned`", "ms", "Devito at its best", "Ratio", "Devito, order 2", "Ratio")
    print_head(f"Time to a relative L2 error on {TILES}x{TILES} tiles of broadband heat, in f32", *columns)
    for error in ERRORS:
        if options.selects(f"{error:.0e}"):
            compare_at(options, error)
