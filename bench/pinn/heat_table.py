"""Compares PINNs on examples/pinn/heat.toml: four networks, with soft and with hard constraints.

Each entry trains for the same processor time on one thread. Its error is measured against the exact solution, from
an initial state that it has not seen, and the ordinary solver is then timed at that error.
"""

import argparse
import json
import subprocess
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

CASE = Path(__file__).resolve().parents[2] / "examples/pinn/heat.toml"
END = tomllib.loads(CASE.read_text())["time"]["end"]
NETWORKS = ["plain", "augmented", "symmetrized", "group"]
FORMS = {"soft": "penalty", "hard": "hard"}
CONSTRAINTS = ["walls", "initial", "conservation"]

# Amplitude and half-waves along x and y of each mode of the unseen state.
MODES = [(0.9, 0, 1), (-0.6, 2, 1), (0.4, 3, 2), (0.3, 1, 5)]
TERMS = [f"{a}*cos({i}*pi*x)*cos({j}*pi*y)*exp(-{i * i + j * j}*pi^2*t)" for a, i, j in MODES]
UNSEEN = [f"fields.u.{key}={' + '.join(TERMS)}" for key in ("initial", "exact")]

SOLVER_SETTINGS = [
    [f"solver.operator={operator}", f"time={{end={END}, frames=1, tolerance=1e-{digits}}}"]
    for operator, digits in product(["fd2", "fd4", "fd8", "learned"], range(2, 11))
]
REPEATS = 5

Summary = dict[str, Any]


@dataclass
class Rollout:
    error: float
    seconds: float


@dataclass
class Bench:
    program: Path
    folder: Path

    def run(self, command: str, output: str, settings: list[str], *options: str) -> Summary:
        words = [str(self.program), command, str(CASE), "-o", str(self.folder / output), *options]
        words += ["--overwrite", "--json", "--threads", "1", "--device", "cpu"]
        words += [word for setting in settings for word in ("--set", setting)]
        summary: Summary = json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)
        return summary

    def train(self, network: str, form: str, seed: int, seconds: float) -> Summary:
        """Reuses what an earlier call left in the folder."""
        name = f"{network}-{form}-{seed}-{seconds:g}s"
        record = self.folder / f"{name}.json"
        if not record.exists():
            settings = [f"pinn.network={network}", f"pinn.seconds={seconds}"]
            settings += [f"pinn.{constraint}={FORMS[form]}" for constraint in CONSTRAINTS]
            record.write_text(json.dumps(self.run("pinn", f"{name}.h5", settings, "--seed", str(seed))))
        summary: Summary = json.loads(record.read_text())
        return summary

    def solve(self, settings: list[str], repeats: int) -> Rollout:
        runs = [self.run("solve", "run.h5", UNSEEN + settings) for _ in range(repeats)]
        return Rollout(runs[0]["errors"]["u"]["relative_l2"], min(run["stepping_seconds"] for run in runs))


def row(bench: Bench, trainings: list[Summary], solver: list[Rollout]) -> list[str]:
    rollouts = [
        bench.solve([f"solver.operator={training['output']}", "pinn.tolerance=1e9"], repeats=1)
        for training in trainings
    ]
    errors = [rollout.error for rollout in rollouts]
    rivals = [run.seconds for run in solver if run.error <= median(errors)]
    violations = [
        max(training["constraints"][name]["violation"] for training in trainings) for name in CONSTRAINTS
    ]
    return [
        f"{median(errors):.1e} ({min(errors):.1e} to {max(errors):.1e})",
        f"{median(training['rollout_error'] for training in trainings):.1e}",
        ", ".join(f"{violation:.0e}" if violation else "0" for violation in violations),
        f"{median(training['equivariance_error'] for training in trainings):.0e}",
        f"{median(training['cpu_seconds'] for training in trainings):.0f} s, "
        f"{median(training['steps'] for training in trainings):.0f} steps",
        f"{1e3 * min(rollout.seconds for rollout in rollouts):.0f} ms",
        f"{1e3 * min(rivals):.2f} ms" if rivals else "not reached",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/equipde"))
    parser.add_argument("--seconds", type=float, default=60, help="processor time of each training")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2, help="trainings at a time")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the models, so that a rerun can go on")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        bench = Bench(arguments.program.resolve(), (arguments.keep or Path(scratch)).resolve())
        bench.folder.mkdir(parents=True, exist_ok=True)
        jobs = {
            entry: [
                pool.submit(bench.train, *entry, seed, arguments.seconds) for seed in range(arguments.seeds)
            ]
            for entry in product(NETWORKS, FORMS)
        }
        trained = {entry: [job.result() for job in seeds] for entry, seeds in jobs.items()}
        solver = [bench.solve(settings, REPEATS) for settings in SOLVER_SETTINGS]
        print(
            "| Network | Constraints | Error (least to most) | On random fields | Violation: walls, start, heat "
            "| Equivariance | Training | Rollout | Solver at that error |"
        )
        print("|---" * 9 + "|")
        for entry, trainings in trained.items():
            print("| " + " | ".join([*entry, *row(bench, trainings, solver)]) + " |")


if __name__ == "__main__":
    main()
