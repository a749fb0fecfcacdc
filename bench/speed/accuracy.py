"""The time to a given error on broadband heat, against Devito. Each side searches for its best settings."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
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
OPERATORS = ("learned", "fd2", "iso2", "iso4", "fd8")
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


@dataclass(frozen=True)
class OurPlan:
    operator: str
    scheme: str
    cells: int
    steps: int

    def __str__(self) -> str:
        return f"`{self.operator}`, {self.cells * TILES}², {self.steps} `{self.scheme}` steps"

    def summary(self, tiles: int, threads: int) -> dict[str, Any]:
        case = BROADBAND.case(self.cells, tiles)
        case["time"] |= {"scheme": self.scheme, "dt": BROADBAND.end / self.steps}
        case["solver"] = {"operator": self.operator, "precision": "f32"}
        return dict(equipde.solve(case, device="cpu", threads=threads).summary)

    def seconds(self, threads: int) -> float:
        return float(self.summary(TILES, threads)["stepping_seconds"])


@cache
def error_of(plan: OurPlan) -> float:
    try:
        return float(plan.summary(1, 1)["errors"]["u"]["relative_l2"])
    except equipde.InputError:  # The step is unstable.
        return math.inf


def our_plans(operator: str, error: float) -> Iterator[OurPlan]:
    """For each scheme, the grid and step that reach the error in the fewest cell updates."""
    for scheme, most_steps in (("euler", 256), ("auto", 64)):
        plans = [
            OurPlan(operator, scheme, cells, steps)
            for cells in GRIDS[:16]
            for steps in STEP_COUNTS
            if steps <= most_steps
        ]
        plans.sort(key=lambda plan: plan.cells**2 * plan.steps)
        yield from itertools.islice((plan for plan in plans if error_of(plan) <= error), 1)


def compare_at(options: Options, error: float) -> None:
    threads = options.threads
    candidates = [plan for operator in OPERATORS for plan in our_plans(operator, error)]
    candidates.sort(key=lambda plan: min(plan.seconds(threads) for _ in range(2)))
    ours, learned = candidates[0], next(plan for plan in candidates if plan.operator == "learned")
    plans = [euler_plan(order, error) for order in DEVITO_ORDERS]
    best = min(plans, key=lambda plan: min(devito_seconds(plan, threads) for _ in range(2)))
    our_time, learned_time, best_time, default_time = in_turns(
        options,
        partial(ours.seconds, threads),
        partial(learned.seconds, threads),
        partial(devito_seconds, best, threads),
        partial(devito_seconds, plans[0], threads),
    )
    theirs = f"order {best.order}, {best.cells * TILES}², {best.steps} steps"
    ratios = (f"{time / our_time:.1f} ({time / learned_time:.1f})" for time in (best_time, default_time))
    print_row(f"{error:.0e}", ours, 1e3 * our_time, theirs, *ratios)


def main(options: Options) -> None:
    columns = (
        "Error",
        "equipde at its best",
        "ms",
        "Devito at its best",
        "Ratio (`learned`)",
        "Against order 2",
    )
    print_head(f"Time to a relative L2 error on {TILES}x{TILES} tiles of broadband heat, in f32", *columns)
    for error in ERRORS:
        if options.selects(f"{error:.0e}"):
            compare_at(options, error)
