"""The equations that equipde and its peers are timed on, on grids of unit cells."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

PRECISIONS = {"f32": np.float32, "f64": np.float64}

# Both are periodic on 128 cells.
INITIAL = "0.5*sin(pi*x/16)*cos(pi*y/32) + 0.3*cos(pi*(x + 3*y)/64)"


def initial(cells: int) -> NDArray[np.float64]:
    """`INITIAL`, indexed [y, x]."""
    y, x = np.pi * (np.mgrid[:cells, :cells] + 0.5)
    return np.asarray(0.5 * np.sin(x / 16) * np.cos(y / 32) + 0.3 * np.cos((x + 3 * y) / 64))


@dataclass(frozen=True)
class Problem:
    name: str
    dt: float
    rates: dict[str, str]
    """By field, as equipde reads them."""
    formulas: Callable[..., tuple[Any, ...]]
    """The same from a peer's calculus and fields."""

    def case(self, nx: int, ny: int, steps: int, operator: str, precision: str) -> dict[str, Any]:
        """Euler steps between walls at zero."""
        return {
            "grid": {"x": [0, nx], "y": [0, ny], "cells": [nx, ny]},
            "fields": {
                name: {
                    "equation": f"{name}_t = {rate}",
                    "initial": INITIAL,
                    "boundary": {"all": {"value": 0}},
                }
                for name, rate in self.rates.items()
            },
            "time": {"end": steps * self.dt, "dt": self.dt, "frames": 1, "scheme": "euler"},
            "solver": {"operator": operator, "precision": precision},
        }


def curvature_flow(d: Any, u: Any) -> tuple[Any]:
    ux, uy = d.dx(u), d.dy(u)
    across = uy * uy * d.dxx(u) - 2 * ux * uy * d.dx(uy) + ux * ux * d.dyy(u)
    return ((across + 1e-6 * d.lap(u)) / (ux * ux + uy * uy + 1e-6),)


HEAT = Problem("heat", 0.1, {"u": "lap(u)"}, lambda d, u: (d.lap(u),))
NONLINEAR = (
    Problem(
        "Gray-Scott",
        0.1,
        {"u": "0.2*lap(u) - u*v^2 + 0.04*(1 - u)", "v": "0.1*lap(v) + u*v^2 - 0.1*v"},
        lambda d, u, v: (0.2 * d.lap(u) - u * v * v + 0.04 * (1 - u), 0.1 * d.lap(v) + u * v * v - 0.1 * v),
    ),
    Problem("Allen-Cahn", 0.1, {"u": "lap(u) + u - u^3"}, lambda d, u: (d.lap(u) + u - u * u * u,)),
    Problem(
        "Cahn-Hilliard",
        0.01,
        {"u": "lap(u^3 - u - lap(u))"},
        lambda d, u: (d.lap(d.stored(u * u * u - u - d.lap(u))),),
    ),
    Problem(
        "curvature flow", 0.05, {"u": "lap(u) - grad_hess_grad(u) / (grad_sq(u) + 1e-6)"}, curvature_flow
    ),
)
