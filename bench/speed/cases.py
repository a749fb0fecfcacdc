"""Cases with exact solutions, on any grid."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import equipde

Array: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Waves:
    """Heat in a periodic box, from cos(2π(mx + ny) + phase). A box of several tiles repeats the unit square."""

    modes: tuple[tuple[int, int, float], ...]
    end: float

    def formula(self, time: str) -> str:
        terms = (
            f"cos(2*pi*({m}*x + {n}*y) + {p}) * exp(-4*pi^2*{m * m + n * n}*{time})" for m, n, p in self.modes
        )
        return " + ".join(terms)

    def values(self, cells: int, time: float) -> Array:
        y, x = 2 * np.pi * (np.mgrid[:cells, :cells] + 0.5) / cells
        waves = [
            np.cos(m * x + n * y + p) * np.exp(-4 * np.pi**2 * (m * m + n * n) * time)
            for m, n, p in self.modes
        ]
        return np.asarray(np.sum(waves, axis=0))

    def case(self, cells: int, tiles: int = 1) -> dict[str, Any]:
        field = {"equation": "u_t = lap(u)", "initial": self.formula("0"), "exact": self.formula("t")}
        return {
            "grid": {"x": [0, tiles], "y": [0, tiles], "cells": [cells * tiles] * 2, "periodic": ["x", "y"]},
            "fields": {"u": field},
            "time": {"end": self.end, "frames": 1},
        }


def example(name: str) -> dict[str, Any]:
    return tomllib.loads((equipde.examples / f"{name}.toml").read_text())


def broadband_waves() -> Waves:
    case = example("broadband")
    found = re.findall(r"\((-?\d+)\*x ([+-] \d+)\*y\) \+ ([\d.]+)", case["fields"]["u"]["initial"])
    return Waves(tuple((int(m), int(n.replace(" ", "")), float(p)) for m, n, p in found), case["time"]["end"])


BROADBAND = broadband_waves()
SMOOTH = Waves(((1, 0, 0.3), (1, 1, 1.1), (-1, 2, 2.0)), 0.01)


def plate(cells: int) -> dict[str, Any]:
    case = example("plate")
    case["grid"]["cells"] = [cells, cells]
    case["time"]["frames"] = 1
    return case


def growth(cells: int) -> dict[str, Any]:
    """The deterministic KPZ equation, which the logarithm of a solution of the heat equation solves."""
    waves = Waves(BROADBAND.modes[:6], 0.001)
    case = waves.case(cells)
    case["fields"]["u"] = {
        "equation": "u_t = lap(u) + grad_sq(u)",
        "initial": f"log(1 + ({waves.formula('0')}) / 8)",
        "exact": f"log(1 + ({waves.formula('t')}) / 8)",
    }
    return case
