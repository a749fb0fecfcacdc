"""The program's commands as functions.

`device` and `threads` are the program's options. `progress` is called with the fraction done, about ten times a
second. `overrides` maps dotted keys of the case to values, as `--set` does.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from equipde import _core, _torch
from equipde._case import Case, FilePath, as_plane, axes_of, read_case
from equipde._job import Device, Progress, choice, job

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True, eq=False)
class Run:
    """What a run file holds. `run["u"]` is short for `run.fields["u"]`."""

    time: NDArray[np.float64] = field(repr=False)
    y: NDArray[np.float64] = field(repr=False)
    x: NDArray[np.float64] = field(repr=False)
    fields: dict[str, NDArray[np.floating[Any]]] = field(repr=False)
    """Each is indexed [time, y, x], from the initial state on."""
    series: dict[str, NDArray[np.float64]] = field(repr=False)
    """Probes and integrals, with their times under "t"."""
    summary: dict[str, Any]
    """As `equipde solve --json` prints it."""
    units: dict[str, str] = field(default_factory=dict, repr=False)
    """Those that the case gives, under names such as "x", "time", "u" and "series/t"."""

    def __getitem__(self, name: str) -> NDArray[np.floating[Any]]:
        return self.fields[name]

    def to_xarray(self) -> "xarray.Dataset":
        """Fields over (time, y, x) and series over t, without a copy. A series whose name is taken is series_NAME."""
        import xarray

        def variable(path: str, dimensions: tuple[str, ...], values: ArrayLike) -> xarray.Variable:
            return xarray.Variable(
                dimensions, values, {"units": self.units[path]} if path in self.units else {}
            )

        variables = {name: variable(name, (name,), getattr(self, name)) for name in ("time", "y", "x")}
        variables |= {
            name: variable(name, ("time", "y", "x"), frames) for name, frames in self.fields.items()
        }
        for name, samples in self.series.items():
            variables[f"series_{name}" if name in variables else name] = variable(
                f"series/{name}", ("t",), samples
            )
        return xarray.Dataset(variables)


def solve(
    case: Case,
    *,
    overrides: Mapping[str, Any] | None = None,
    device: Device = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Solves a case file, or a dict with the same keys, in memory. Initial data and parameters may be arrays."""
    with job(device, threads, progress) as call:
        problem = read_case(case, overrides)
        if problem.has_network():
            _torch.load()
        return Run(**_core.solve(problem, call))


def solve_to_file(
    case: Case,
    output: FilePath,
    *,
    overrides: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    device: Device = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Solves a case into a run file, and returns the summary. Ctrl-C saves the run, and `resume` continues it."""
    with job(device, threads, progress) as call:
        problem = read_case(case, overrides, checksums=True)
        if problem.has_network():
            _torch.load()
        return _core.solve_to_file(problem, output, overwrite, resume, call)


def compare(
    case: Case,
    operators: Sequence[FilePath],
    output: FilePath,
    *,
    overrides: Mapping[str, Any] | None = None,
    roundness: float | None = None,
    overwrite: bool = False,
    device: Device = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """Solves a case with each operator. Writes a CSV table and pictures in a folder, and returns the table's path."""
    names = operators.split(",") if isinstance(operators, str) else [os.fspath(name) for name in operators]
    with job(device, threads, progress) as call:
        problem = read_case(case, overrides)
        if any(map(_core.is_network, names)):
            _torch.load()
        return _core.compare(problem, output, names, roundness, overwrite, call)


def invariants(
    array: ArrayLike,
    spacing: float,
    *,
    operator: FilePath = "learned",
    periodic: bool = False,
    precision: Literal["f32", "f64"] = "f64",
    device: Device = "auto",
    threads: int | None = None,
) -> dict[str, NDArray[np.float64]]:
    """u, grad_sq, lap, grad_hess_grad and hess_sq of an array indexed [y, x]. u may be the array itself."""
    u = as_plane(array, "array")
    if any(name for name, _ in axes_of(array)):
        u = _core.upright(u, axes_of(array))
    results = [np.empty_like(u) for _ in _core.invariant_names[1:]]
    name = os.fspath(operator)
    with job(device, threads) as call:
        if _core.is_network(name):
            _torch.load()
        _core.fill_invariants(u, results, spacing, name, periodic, choice(_core.Precision, precision), call)
    return dict(zip(_core.invariant_names, [u, *results], strict=True))


def train(
    output: FilePath,
    *,
    model: Literal["compact", "se2-cnn", "r2-cnn"] = "compact",
    preset: Literal["small", "paper"] | None = None,
    radius: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    resume: bool = False,
    device: Device = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Trains a network on random polynomials, writes its model file, and returns the summary."""
    with job(device, threads, progress) as call:
        _torch.load()
        return _core.train(output, model, preset, radius, steps, seed, overwrite, resume, call)


def pinn(
    case: Case,
    output: FilePath,
    *,
    overrides: Mapping[str, Any] | None = None,
    seed: int = 0,
    overwrite: bool = False,
    device: Device = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Trains a network that takes the case's time step, writes its model file, and returns the summary."""
    with job(device, threads, progress) as call:
        problem = read_case(case, overrides)
        _torch.load()
        return _core.train_pinn(problem, output, seed, overwrite, call)
