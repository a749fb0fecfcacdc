"""Euler steps in Devito, at its best settings. Its halo stays zero, so it does no work at walls."""

import itertools
from typing import Any

import devito
from problems import PRECISIONS, Problem, initial

LOOP_BLOCKINGS: tuple[dict[str, Any], ...] = (
    {"blocklevels": 0},
    {},
    {"blockinner": True, "blockrelax": True},
)
BLOCK_SIDES = (8, 64, 512)
TUNING_CELL_UPDATES = 20_000_000


class Calculus:
    """Central differences. Devito's first axis is the slow one, which is y here."""

    def __init__(self, grid: Any, order: int) -> None:
        self.grid = grid
        self.order = order
        self.stores: list[Any] = []

    def lap(self, u: Any) -> Any:
        return u.laplace

    def dx(self, u: Any) -> Any:
        return u.dyc

    def dy(self, u: Any) -> Any:
        return u.dxc

    def dxx(self, u: Any) -> Any:
        return u.dy2

    def dyy(self, u: Any) -> Any:
        return u.dx2

    def stored(self, value: Any) -> Any:
        field = devito.TimeFunction(name="stored", grid=self.grid, space_order=self.order, time_order=0)
        self.stores.append(devito.Eq(field, value))
        return field


class Devito:
    def __init__(self, problem: Problem, cells: int, order: int, precision: str, threads: int) -> None:
        grid = devito.Grid(shape=(cells, cells), extent=(cells - 1.0,) * 2, dtype=PRECISIONS[precision])
        self.fields = [devito.TimeFunction(name=f, grid=grid, space_order=order) for f in problem.rates]
        self.initial = initial(cells)
        calculus = Calculus(grid, order)
        rates = zip(self.fields, problem.formulas(calculus, *self.fields), strict=True)
        update = [*calculus.stores, *(devito.Eq(f.forward, f + problem.dt * rate) for f, rate in rates)]
        update = [equation.subs(grid.spacing_map) for equation in update]

        settings = []
        for blocking in LOOP_BLOCKINGS:
            operator = devito.Operator(update, opt=("advanced", blocking), language="openmp")
            sizes = [symbol.name for symbol in operator.parameters if symbol.name.endswith("_blk0_size")]
            slow = [name for name in sizes if name.startswith("x")]
            for rows, columns in itertools.product(BLOCK_SIDES, BLOCK_SIDES[1:]):
                blocks = {name: min(rows if name in slow else columns, cells) for name in sizes}
                if (setting := (operator, {"nthreads": threads, **blocks})) not in settings:
                    settings.append(setting)
        steps = max(4, TUNING_CELL_UPDATES // cells**2)
        self.setting = min(settings, key=lambda setting: min(self.run(setting, steps) for _ in range(2)))

    def run(self, setting: tuple[Any, dict[str, int]], steps: int) -> float:
        """By Devito's own timer, which leaves out its work in Python."""
        for field in self.fields:
            field.data[0] = self.initial
        operator, arguments = setting
        return float(sum(section.time for section in operator.apply(time_M=steps - 1, **arguments).values()))

    def seconds(self, steps: int) -> float:
        return self.run(self.setting, steps)

    def field_after(self, steps: int) -> Any:
        return self.fields[0].data[steps % 2]
