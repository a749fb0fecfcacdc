"""equipde and its peers behind one interface. Set-up and compile times are not counted."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import h5py
from problems import DT, PRECISIONS, Problem


@dataclass(frozen=True)
class Job:
    problem: Problem
    precision: str
    steps: int


class Stepper(Protocol):
    def seconds(self) -> float:
        """Takes the job's steps from its initial state."""

    def field(self) -> Any:
        """The first field after those steps."""


class Equipde:
    def __init__(self, job: Job, operator: str, program: Path, threads: int, folder: Path) -> None:
        case = folder / "case.toml"
        case.write_text(job.problem.case(job.steps))
        self.output = folder / "run.h5"
        self.command: list[str | Path] = [program, "solve", case, "-o", self.output, "--overwrite", "--json"]
        self.command += ["--device", "cpu", "--threads", str(threads)]
        self.command += ["--set", f"solver.operator={operator}", "--set", f"solver.precision={job.precision}"]

    def seconds(self) -> float:
        return float(json.loads(subprocess.check_output(self.command))["stepping_seconds"])

    def field(self) -> Any:
        with h5py.File(self.output) as run:
            return run["u"][-1]


class Devito:
    """With OpenMP and the better of two loop blockings. Its halo stays zero, so it does no work at walls."""

    def __init__(self, job: Job, order: int) -> None:
        import devito  # once its environment is set

        cells = job.problem.cells
        grid = devito.Grid(shape=(cells, cells), extent=(cells - 1.0,) * 2, dtype=PRECISIONS[job.precision])
        self.fields = [devito.TimeFunction(name=f, grid=grid, space_order=order) for f in job.problem.rates]
        self.steps = job.steps
        self.initial = job.problem.initial()

        rates = job.problem.formulas(lambda field: field.laplace, *self.fields)
        update = [devito.Eq(f.forward, f + DT * rate) for f, rate in zip(self.fields, rates, strict=True)]
        blockings: list[dict[str, bool]] = [{}, {"blockinner": True, "blockrelax": True}]
        operators = [devito.Operator(update, opt=("advanced", blocking)) for blocking in blockings]
        for operator in operators:
            operator.apply(time_M=1)
        self.operator = min(operators, key=self.seconds_with)

    def seconds_with(self, operator: Any) -> float:
        for field in self.fields:
            field.data[0] = self.initial
        start = time.perf_counter()
        operator.apply(time_M=self.steps - 1)
        return time.perf_counter() - start

    def seconds(self) -> float:
        return self.seconds_with(self.operator)

    def field(self) -> Any:
        return self.fields[0].data[self.steps % 2]


class PyPde:
    """Its five-point Laplacian and fixed Euler steps, compiled by Numba, in float64."""

    def __init__(self, job: Job) -> None:
        import pde

        cells = job.problem.cells
        grid = pde.CartesianGrid([(0, cells)] * 2, cells)
        rates = {
            f: rate.replace("lap", "laplace").replace("^", "**") for f, rate in job.problem.rates.items()
        }
        self.initial = pde.FieldCollection([pde.ScalarField(grid, job.problem.initial()) for _ in rates])
        self.state = self.initial.copy()
        self.end = job.steps * DT
        solver = pde.EulerSolver(pde.PDE(rates, bc={"value": 0}), backend="numba", adaptive=False)
        self.step = solver.make_stepper(self.state, dt=DT)
        self.step(self.state, 0, DT)

    def seconds(self) -> float:
        self.state = self.initial.copy()
        start = time.perf_counter()
        self.step(self.state, 0, self.end)
        return time.perf_counter() - start

    def field(self) -> Any:
        return self.state[0].data
