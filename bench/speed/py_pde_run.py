"""Usage: py_pde_run.py PROBLEM CELLS END OUTPUT.npy. Solves at py-pde's defaults, and prints its compile time."""

import sys
import time

import numpy as np
import pde
import sympy
from problems import NONLINEAR, initial


class Calculus:
    lap = sympy.Function("laplace")
    dx = sympy.Function("d_dy")  # py-pde's first axis is the slow one.
    dy = sympy.Function("d_dx")
    dxx = sympy.Function("d2_dy2")
    dyy = sympy.Function("d2_dx2")

    def stored(self, value: object) -> object:
        return value


def main(name: str, cells: str, end: str, output: str) -> None:
    problem = next(problem for problem in NONLINEAR if problem.name == name)
    grid = pde.UnitGrid([int(cells)] * 2, periodic=True)
    rates = problem.formulas(Calculus(), *map(sympy.Symbol, problem.rates))
    equation = pde.PDE(dict(zip(problem.rates, map(str, rates), strict=True)))
    state = pde.FieldCollection([pde.ScalarField(grid, initial(int(cells))) for _ in rates])
    # Numba compiles until the first step is done, which is longer than py-pde's own report says.
    stamps = [time.perf_counter()]
    first_step = pde.CallbackTracker(lambda _: stamps.append(time.perf_counter()), interrupts=[1e-3])
    np.save(output, equation.solve(state, t_range=float(end), tracker=["consistency", first_step])[0].data)
    print(stamps[-1] - stamps[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
