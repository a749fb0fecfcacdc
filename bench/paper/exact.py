"""Fields whose invariants are known, and the plate's exact temperature. Nothing here uses equipde."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval2d
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
# Takes x, y, and the order of the derivative along each.
Function: TypeAlias = Callable[[Array, Array, int, int], Array]

CELLS = 29
SPACING = 1 / CELLS
INVARIANTS = ("grad_sq", "lap", "grad_hess_grad", "hess_sq")


def points(side: int = CELLS, angle: float = 0) -> tuple[Array, Array]:
    """A square of the paper's spacing, centred on the origin and turned by `angle`."""
    line = (np.arange(side) - (side - 1) / 2) * SPACING
    x, y = np.meshgrid(line, line)
    return x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)


def random_polynomial(random: np.random.Generator) -> Function:
    """The paper's: of total degree 10, with coefficients uniform in [-1, 1]."""
    powers = np.arange(11)
    coefficients = random.uniform(-1, 1, (11, 11)) * (powers + powers[:, None] <= 10)
    return lambda x, y, i, j: np.asarray(polyval2d(x, y, polyder(polyder(coefficients, i), j, axis=1)))


def random_waves(random: np.random.Generator, cells: float) -> Function:
    """Three plane waves of that length."""
    direction, phase = random.uniform(0, 2 * np.pi, (2, 3, 1, 1))
    k = 2 * np.pi / (cells * SPACING)
    kx, ky = k * np.cos(direction), k * np.sin(direction)
    return lambda x, y, i, j: np.sum(kx**i * ky**j * np.cos(kx * x + ky * y + phase + (i + j) * np.pi / 2), 0)


def invariants(u: Function, x: Array, y: Array) -> Array:
    ux, uy, uxx, uxy, uyy = (u(x, y, i, j) for i, j in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2)))
    along_gradient = ux**2 * uxx + 2 * ux * uy * uxy + uy**2 * uyy
    return np.stack([ux**2 + uy**2, uxx + uyy, along_gradient, uxx**2 + 2 * uxy**2 + uyy**2])


def plate_temperature(time: float) -> Array:
    """Of a unit square that starts at 0, with its top edge at 100 and the others at 0."""
    line = np.pi * (np.arange(CELLS) + 0.5) * SPACING
    m, n = np.arange(1, 600, 2)[:, None], np.arange(1, 600)
    steady = (np.exp(m * (line - np.pi)) - np.exp(-m * (line + np.pi))) / (1 - np.exp(-2 * np.pi * m))
    modes = 2 / np.pi * (-1.0) ** n * n / (m**2 + n**2) * np.exp(-(m**2 + n**2) * np.pi**2 * time)
    profiles = steady + modes @ np.sin(n[:, None] * line)
    return np.asarray(profiles.T @ (400 / (np.pi * m) * np.sin(m * line)))
