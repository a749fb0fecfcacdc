"""The paper's Figures 2, 3 and 4."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from exact import SPACING, Array
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Panel:
    title: str
    values: Array | None = None  # Without them, only the title is drawn.
    limits: tuple[float, float] | None = None
    colours: str = "viridis"


def draw(rows: Sequence[Sequence[Panel]], path: Path) -> None:
    figure = Figure(figsize=(3.4 * len(rows[0]), 2.8 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(rows[0]), squeeze=False)
    for axes, panel in zip(grid.flat, (panel for row in rows for panel in row), strict=True):
        axes.set_title(panel.title, fontsize=10)
        if panel.values is None:
            axes.set_axis_off()
            continue
        half = len(panel.values) * SPACING / 2
        image = axes.imshow(panel.values, panel.colours, origin="lower", extent=(-half, half) * 2)
        image.set_clim(*panel.limits or (None, None))
        figure.colorbar(image, ax=axes)
    figure.savefig(path, dpi=80)


def error_panel(title: str, error: Array, limit: float | None = None) -> Panel:
    limit = limit or float(np.abs(error).max())
    return Panel(title, error, (-limit, limit), "RdBu_r")


def draw_equivariance(u: Array, invariant: Array, invariant_of_turned: Array, path: Path) -> None:
    top = [Panel("u", u), Panel("u, turned by 90°", np.rot90(u))]
    bottom = [
        Panel("grad_sq of u, turned", np.rot90(invariant)),
        Panel("grad_sq of the turned u", invariant_of_turned),
    ]
    draw([top, bottom], path)


def draw_prediction(predicted: Array, exact: Array, path: Path) -> None:
    limits = (0, exact.max())
    row = [Panel("grad_sq by se2-cnn", predicted, limits), Panel("Exact", exact, limits)]
    draw([[*row, error_panel("Their difference", predicted - exact)]], path)


def draw_plates(exact: Array, plates: dict[str, Array | None], differences: Array, path: Path) -> None:
    """Below each network's plate is its error, and below the exact one that of the five-point `differences`."""
    limit = np.abs(differences - exact).max()
    top = [Panel("Exact", exact, (0, 100), "inferno")]
    bottom = [error_panel("Error of fd2", differences - exact, limit)]
    for name, plate in plates.items():
        top.append(Panel(name if plate is not None else f"{name}: stopped", plate, (0, 100), "inferno"))
        bottom.append(Panel("") if plate is None else error_panel(f"Error of {name}", plate - exact, limit))
    draw([top, bottom], path)
