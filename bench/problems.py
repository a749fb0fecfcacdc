"""The problems that equipde and its peers are timed on: Euler steps on a grid of unit cells."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

DT = 0.1
PRECISIONS = {"f32": np.float32, "f64": np.float64}


@dataclass(frozen=True)
class Problem:
    name: str
    cells: int
    # Each field's rate as equipde reads it, and all of them as a function of a Laplacian and the fields.
    rates: dict[str, str]
    formulas: Callable[..., tuple[Any, ...]]

    def case(self, steps: int) -> str:
        text = f"[grid]\nx = [0, {self.cells}]\ny = [0, {self.cells}]\ncells = [{self.cells}, {self.cells}]\n"
        text += f'[time]\nend = {steps * DT}\ndt = {DT}\nframes = 1\nscheme = "euler"\n'
        for field, rate in self.rates.items():
            text += f'[fields.{field}]\nequation = "{field}_t = {rate}"\nboundary.all.value = 0\n'
            text += 'initial = "0.5 + 0.25 * sin(0.3*x) * cos(0.2*y)"\n'
        return text

    def initial(self) -> NDArray[np.float64]:
        centres = np.arange(self.cells) + 0.5
        return 0.5 + 0.25 * np.outer(np.cos(0.2 * centres), np.sin(0.3 * centres))


HEAT = Problem("heat", 4096, {"u": "lap(u)"}, lambda lap, u: (lap(u),))
ALLEN_CAHN = Problem("Allen-Cahn", 2048, {"u": "lap(u) + u - u^3"}, lambda lap, u: (lap(u) + u - u * u * u,))
GRAY_SCOTT = Problem(
    "Gray-Scott",
    2048,
    {"u": "0.2*lap(u) - u*v^2 + 0.04*(1 - u)", "v": "0.1*lap(v) + u*v^2 - 0.1*v"},
    lambda lap, u, v: (0.2 * lap(u) - u * v * v + 0.04 * (1 - u), 0.1 * lap(v) + u * v * v - 0.1 * v),
)
