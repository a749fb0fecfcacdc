"""Runs the equipde program, on one thread so that runs can go side by side."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from exact import INVARIANTS, SPACING, Array

ROOT = Path(__file__).resolve().parents[2]
DIVERGED = 3


@dataclass(frozen=True)
class Outcome:
    summary: dict[str, Any] | None  # None if the run diverged.
    core_seconds: float


@dataclass(frozen=True)
class Program:
    path: Path
    device: str

    def run(self, *arguments: str | Path) -> Outcome:
        options = ["--json", "--overwrite", "--threads", "1", "--device", self.device]
        with subprocess.Popen([self.path, *arguments, *options], stdout=subprocess.PIPE) as process:
            assert process.stdout
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, DIVERGED):
            raise SystemExit(f"equipde {arguments[0]} failed with status {process.returncode}")
        summary = None if process.returncode == DIVERGED else json.loads(printed)
        return Outcome(summary, usage.ru_utime + usage.ru_stime)

    def invariants(self, operator: str, fields: Array, margin: int) -> Array:
        """From [field, y, x] to [field, invariant, y, x], without `margin` cells on each side."""
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "fields.npy"), Path(folder, "invariants.h5")
            np.save(source, np.concatenate(list(fields)))
            self.run("invariants", source, "--spacing", repr(SPACING), "--operator", operator, "-o", target)
            with h5py.File(target) as file:
                values = np.stack([file[name][:].reshape(fields.shape) for name in INVARIANTS], axis=1)
        return values[..., margin:-margin, margin:-margin]

    def heat_plate(self, operator: str, steps: int, dt: float, output: Path) -> tuple[Array | None, float]:
        """The last temperature, or None if the run was stopped for growth, and the run's core-seconds."""
        settings = {"solver.operator": json.dumps(operator), "time.scheme": "euler"}
        settings |= {"time.dt": repr(dt), "time.end": repr(steps * dt)}
        options = [f"--set={key}={value}" for key, value in settings.items()]
        outcome = self.run("solve", ROOT / "examples/plate.toml", *options, "-o", output)
        with h5py.File(output) as file:
            return file["u"][-1] if outcome.summary else None, outcome.core_seconds
