"""What the GPU bundle runs, and what each step must show to pass."""

import csv
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

BUNDLE = Path(__file__).resolve().parent
EQUIPDE = BUNDLE / "bin" / "equipde"
LONGEST_LOG = 256 * 1024  # A hundred and fifty of them are far from 64 MiB.
TESTS_PER_STEP = 12  # Most of a test's time goes into compiling its kernels.
# Of a field's range. Disturbing the examples by 1e-14 moves them by up to 1e-8, but by 2e-3 where that changes
# the steps, as in curvature flow, which is singular where the gradient vanishes.
LARGEST_DIFFERENCE = {"f64": 1e-6, "f32": 1e-3}
LARGEST_DIFFERENCE_AFTER_OTHER_STEPS = 1e-2

Figures = dict[str, Any]


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


class Attempt:
    """One try at a step: its commands, their log, and a folder for what they write."""

    def __init__(self, log: Path, deadline: float) -> None:
        self._log = log
        self._deadline = deadline
        self._text = ""
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._folder.cleanup()
        self._log.write_text(self._text[-LONGEST_LOG:])

    def output_of(self, *command: str | Path) -> str:
        output = errors = ""
        # In a group of its own, so that a sanitizer's child ends with it.
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace", process_group=0
        ) as process:
            try:
                output, errors = process.communicate(timeout=self._deadline - time.monotonic())
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                output, errors = process.communicate()
                raise
            finally:
                self._text += f"$ {' '.join(map(str, command))}\n{output}{errors}"
        if process.returncode != 0:
            raise Failed(f"exit status {process.returncode}")
        return str(output)

    def equipde(self, device: str, output: str, *arguments: str | Path) -> Figures:
        options = "--device", device, "--json", "-o", self.folder / output
        return dict(json.loads(self.output_of(EQUIPDE, *arguments, *options)))


@dataclass(frozen=True)
class Step:
    name: str
    run: Callable[[Attempt], Figures]
    seconds: int = 480  # Less than a call has, so that the first step of a call always gets its verdict.
    is_timed: bool = True  # Whether it runs alone.


def run_tests(command: list[str | Path], attempt: Attempt) -> Figures:
    if "[  SKIPPED" in attempt.output_of(*command):
        raise Skipped
    return {}


def batches_of_tests(program: Path, pattern: str) -> list[str]:
    """Filters that between them name all the tests that match."""
    listing = subprocess.check_output([program, "--gtest_list_tests", f"--gtest_filter={pattern}"], text=True)
    names, suite = [], ""
    for line in listing.splitlines():
        if line.startswith(" "):
            names.append(suite + line.split()[0])
        elif line:
            suite = line.split()[0]
    return [
        "--gtest_filter=" + ":".join(names[first : first + TESTS_PER_STEP])
        for first in range(0, len(names), TESTS_PER_STEP)
    ]


def steps_of_tests(kind: str, launcher: list[str], pattern: str) -> list[Step]:
    return [
        Step(
            f"{kind}-{program.name}-{number}", partial(run_tests, [*launcher, program, batch]), is_timed=False
        )
        for program in sorted((BUNDLE / "tests").iterdir())
        for number, batch in enumerate(batches_of_tests(program, pattern), 1)
    ]


def sanitizer_steps(tool: str) -> list[Step]:
    """The sanitizers watch the project's own kernels, not torch's or whole runs."""
    launcher = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
    if tool == "initcheck":  # Rows are copied back with their padding, which nothing writes.
        launcher += ["--check-api-memory-access", "no"]
    return steps_of_tests(tool, launcher, "*Gpu*-*Tensor*:*Training*:*TallestTiles*")


def solve(device: str, arguments: list[str | Path], attempt: Attempt) -> Figures:
    own = attempt.equipde(device, "own.h5", "solve", *arguments)
    cpu = attempt.equipde("cpu", "cpu.h5", "solve", *arguments)
    runs = attempt.folder / "own.h5", attempt.folder / "cpu.h5"
    difference = float(attempt.output_of(BUNDLE / "bin" / "run_difference", *runs))
    if own["device"] != device:
        raise Failed(f"it ran on {own['device']}")
    same_steps = own["operator_applications"] == cpu["operator_applications"]
    allowed = LARGEST_DIFFERENCE[own["precision"]] if same_steps else LARGEST_DIFFERENCE_AFTER_OTHER_STEPS
    if not difference <= allowed:
        raise Failed(f"it differs from the CPU's result by {difference:.1e}")
    return {"own": own, "cpu": cpu, "difference": difference}


def train(device: str, arguments: list[str], attempt: Attempt) -> Figures:
    return attempt.equipde(device, "model.h5", "train", *arguments)


def train_and_solve(device: str, case: Path, attempt: Attempt) -> Figures:
    attempt.equipde(device, "pinn.h5", "pinn", case)
    return solve(device, [case, "--set", f"solver.operator={attempt.folder / 'pinn.h5'}"], attempt)


def benchmark(device: str, program: str, attempt: Attempt) -> Figures:
    return {"rows": list(csv.DictReader(attempt.output_of(BUNDLE / "bin" / program, device).splitlines()))}


def describe_gpu(attempt: Attempt) -> Figures:
    return {
        "gpu": attempt.output_of(
            "nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"
        ).strip()
    }


def all_steps(device: str) -> list[Step]:
    examples = BUNDLE / "examples"
    steps = steps_of_tests("tests", [], "*Gpu*:*Cuda*")
    if device == "cuda":
        steps.insert(0, Step("machine", describe_gpu, seconds=20, is_timed=False))
        for tool in "memcheck", "racecheck", "synccheck", "initcheck":
            steps += sanitizer_steps(tool)
    for case in sorted(examples.rglob("*.toml")):
        name = "-".join(case.relative_to(examples).with_suffix("").parts)
        steps.append(Step(f"solve-{name}", partial(solve, device, [case])))
        if case.parent.name == "pinn":
            steps.append(Step(name, partial(train_and_solve, device, case)))
    euler: list[str | Path] = [examples / "plate.toml", "--set", "time.scheme=euler", "--set", "time.dt=1e-7"]
    return [
        *steps,
        Step("solve-plate-euler", partial(solve, device, euler)),
        Step("train-compact", partial(train, device, [])),
        Step(
            "train-paper", partial(train, device, ["--model", "se2-cnn", "--preset", "paper", "--steps", "2"])
        ),
        Step("bench-sweep", partial(benchmark, device, "gpu_sweep")),
        Step("bench-layers", partial(benchmark, device, "gpu_layers")),
    ]
