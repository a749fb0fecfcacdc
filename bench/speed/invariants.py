"""All five invariants of a field, against five dense convolutions in torch and the algebra."""

from typing import Any

import numpy as np
import torch
from problems import initial
from report import Options, Timed, in_turns, print_head, print_row, timed

import equipde

CELLS = 4096
RADIUS = 4
BAND_ROWS = (2, 8, 32, 128)  # Bands that stay in cache are quicker for torch than the whole field.


def dense_invariants(u: torch.Tensor, filters: torch.Tensor) -> list[torch.Tensor]:
    dx, dy, lap, p, q = torch.nn.functional.conv2d(u[None, None], filters, padding=(0, RADIUS))[0]
    xx, yy = dx * dx, dy * dy
    grad_sq = xx + yy
    return [
        u,
        grad_sq,
        lap,
        0.5 * (lap * grad_sq + p * (xx - yy)) + q * dx * dy,
        0.5 * (lap * lap + p * p + q * q),
    ]


def measure(options: Options, precision: Any, dtype: torch.dtype) -> None:
    u = initial(CELLS)
    tensor = torch.from_numpy(u).to(dtype)
    # Their weights do not affect the time.
    filters = torch.from_numpy(np.random.default_rng(0).random((5, 1, 2 * RADIUS + 1, 2 * RADIUS + 1))).to(
        dtype
    )

    def in_bands(rows: int, field: torch.Tensor) -> Timed:
        bands = field.unfold(0, rows + 2 * RADIUS, rows).transpose(1, 2)
        return timed(lambda: [dense_invariants(band, filters) for band in bands])

    rows = min(
        BAND_ROWS,
        key=lambda rows: min(in_bands(rows, tensor[: max(BAND_ROWS) + 2 * RADIUS])() for _ in range(2)),
    )
    ours, theirs = in_turns(
        options,
        timed(lambda: equipde.invariants(u, 1, precision=precision, device="cpu", threads=options.threads)),
        in_bands(rows, tensor),
    )
    print_row(precision, ours, theirs, theirs / ours)


def main(options: Options) -> None:
    torch.set_num_threads(options.threads)
    print_head(f"Seconds for the invariants of {CELLS}²", "Precision", "equipde", "torch", "Ratio")
    measure(options, "f32", torch.float32)
    measure(options, "f64", torch.float64)
