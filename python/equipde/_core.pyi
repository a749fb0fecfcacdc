from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Plane: TypeAlias = NDArray[np.float64]
_Axes: TypeAlias = Sequence[tuple[str, Sequence[float]]]

version: str
invariant_names: list[str]

class InputError(ValueError): ...
class Diverged(ArithmeticError): ...

class Device(Enum):
    auto = 0
    cpu = 1
    cuda = 2

class Precision(Enum):
    f32 = 0
    f64 = 1

class Job:
    def __init__(
        self, device: Device, threads: int, on_progress: Callable[[float], object] | None
    ) -> None: ...

class Case:
    def __init__(
        self,
        file: _Path,
        text: str | None,
        overrides: Sequence[str],
        arrays: Mapping[str, tuple[_Plane, _Axes]],
        /,
    ) -> None: ...
    def has_network(self) -> bool: ...

def solve(case: Case, job: Job, /) -> dict[str, Any]: ...
def solve_to_file(
    case: Case, output: _Path, overwrite: bool, resume: bool, job: Job, /
) -> dict[str, Any]: ...
def compare(
    case: Case, output: _Path, operators: Sequence[str], roundness: float | None, overwrite: bool, job: Job, /
) -> Path: ...
def upright(plane: _Plane, axes: _Axes, /) -> _Plane: ...
def fill_invariants(
    field: _Plane,
    results: Sequence[_Plane],
    spacing: float,
    operator: str,
    periodic: bool,
    precision: Precision,
    job: Job,
    /,
) -> None: ...
def train(
    output: _Path,
    model: str,
    preset: str | None,
    radius: int | None,
    steps: int | None,
    seed: int,
    overwrite: bool,
    resume: bool,
    job: Job,
    /,
) -> dict[str, Any]: ...
def train_pinn(case: Case, output: _Path, seed: int, overwrite: bool, job: Job, /) -> dict[str, Any]: ...
def is_network(operator: str, /) -> bool: ...
def load_models() -> None: ...
def inline_toml(document: str, /) -> str: ...
def end_threads() -> None: ...
