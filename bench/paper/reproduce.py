"""Trains the networks, redraws the paper's Figures 2, 3 and 4, and prints tables of errors and times."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import exact
import figures
import numpy as np
from exact import CELLS, INVARIANTS, SPACING, Array, Function
from program import ROOT, Program

DEEP_NETWORKS = ("r2-cnn", "se2-cnn")
NETWORKS = (*DEEP_NETWORKS, "compact")
DIFFERENCES = ("fd2", "fd4")
REACH = {"small": 4, "paper": 8}
TEST_SEED = 2022
END = 0.01

# Column by column. A value is NaN where a run was stopped, and absent where it does not apply.
Scores = dict[str, float]


@dataclass(frozen=True)
class Trial:
    model: str
    operator: str
    plate: Array | None
    tables: dict[str, Scores]


def relative_errors(values: Array, reference: Array) -> Array:
    """In L2, for each invariant."""
    return np.asarray(np.sqrt(((values - reference) ** 2).sum((0, 2, 3)) / (reference**2).sum((0, 2, 3))))


class Experiment:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.program = Program(options.program, options.device)
        # Errors are taken on the cells from which no network sees past the edge.
        self.margin = REACH[options.preset]
        self.inner = (slice(self.margin, -self.margin),) * 2
        self.invariants = partial(self.program.invariants, margin=self.margin)
        random = np.random.default_rng(TEST_SEED)
        self.polynomials = [exact.random_polynomial(random) for _ in range(200)]
        self.fields = np.stack([u(*exact.points(), 0, 0) for u in self.polynomials])
        self.waves = {cells: [exact.random_waves(random, cells) for _ in range(20)] for cells in (32, 8)}

    def errors(self, operator: str, functions: list[Function]) -> Scores:
        x, y = exact.points()
        values = self.invariants(operator, np.stack([u(x, y, 0, 0) for u in functions]))
        truth = np.stack([exact.invariants(u, x[self.inner], y[self.inner]) for u in functions])
        return dict(zip((f"`{name}`" for name in INVARIANTS), relative_errors(values, truth), strict=True))

    def equivariance_errors(self, operator: str) -> Scores:
        """Of the worst invariant. Other angles turn the grid about a point, so nothing is interpolated."""
        turn = partial(np.rot90, axes=(-2, -1))
        quarter = self.invariants(operator, turn(self.fields)), turn(self.invariants(operator, self.fields))

        def at_centres(largest_angle: float) -> Array:
            random = np.random.default_rng(TEST_SEED)
            patches = []
            for u in self.polynomials * 5:
                x, y = exact.points(2 * self.margin + 1, random.uniform(0, largest_angle))
                centre = random.uniform(-1, 1, 2) * (CELLS // 2 - self.margin) * SPACING
                patches.append(u(x + centre[0], y + centre[1], 0, 0))
            return self.invariants(operator, np.stack(patches))

        return {
            "Quarter turn": relative_errors(*quarter).max(),
            "Any angle": relative_errors(at_centres(2 * np.pi), at_centres(0)).max(),
        }

    def heat_errors(self, plate: Array | None) -> Scores:
        if plate is None:
            plate = np.full((CELLS, CELLS), np.nan)
        truth = exact.plate_temperature(END)
        return {
            "Error": float(np.linalg.norm(plate - truth) / np.linalg.norm(truth)),
            "Error inside": float(
                np.linalg.norm((plate - truth)[self.inner]) / np.linalg.norm(truth[self.inner])
            ),
        }

    def trial(self, model: str, seed: int) -> Trial:
        options = self.options
        name = f"{model}-{seed}" if model in NETWORKS else model
        operator, seconds = model, {}
        if model in NETWORKS:
            operator = str(options.output / f"{name}.h5")
            preset = ["--preset", options.preset] if model in DEEP_NETWORKS else []
            training = self.program.run("train", "--model", model, *preset, f"--seed={seed}", "-o", operator)
            seconds["Training, core-seconds"] = training.core_seconds
        steps, run_file = options.heat_steps, options.output / f"plate-{name}.h5"
        plate, run_seconds = self.program.heat_plate(operator, steps, END / steps, run_file)
        seconds["Run, core-seconds"] = np.nan if plate is None else run_seconds
        tables = {"Polynomials": self.errors(operator, self.polynomials) | self.equivariance_errors(operator)}
        tables[f"The plate, in {steps} Euler steps"] = self.heat_errors(plate) | seconds
        tables |= {f"Waves {cells} cells long": self.errors(operator, us) for cells, us in self.waves.items()}
        print(f"{name} is done", file=sys.stderr)
        return Trial(model, operator, plate, tables)

    def draw(self, trials: dict[str, Trial]) -> None:
        folder, u = self.options.output, self.fields[0]
        plain, turned = self.invariants(trials["se2-cnn"].operator, np.stack([u, np.rot90(u)]))[:, 0]
        figures.draw_equivariance(u, plain, turned, folder / "paper-figure-2.png")
        truth = exact.invariants(self.polynomials[0], *exact.points())[0][self.inner]
        figures.draw_prediction(plain, truth, folder / "paper-figure-3.png")
        plates, differences = {model: trials[model].plate for model in DEEP_NETWORKS}, trials["fd2"].plate
        assert differences is not None
        figures.draw_plates(exact.plate_temperature(END), plates, differences, folder / "paper-figure-4.png")


def summary_of(column: str, values: list[float]) -> str:
    """The median over the seeds, and their range."""
    finished = [value for value in values if np.isfinite(value)]
    stopped = f" {len(values) - len(finished)} stopped for growth" if len(finished) < len(values) else ""
    if not finished:
        return stopped.strip()
    style = ".3g" if "seconds" in column else ".1e"
    low, median, high = (format(x, style).replace("e-0", "e-") for x in np.quantile(finished, (0, 0.5, 1)))
    return median + ("" if low == high else f" ({low} to {high})") + stopped


def print_table(title: str, trials: list[Trial]) -> None:
    columns = list(trials[0].tables[title])
    print(f"\n{title}:\n\n| | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
    for model in (*NETWORKS, *DIFFERENCES):
        rows = [trial.tables[title] for trial in trials if trial.model == model]
        cells = [summary_of(column, [row[column] for row in rows if column in row]) for column in columns]
        print(f"| `{model}` | {' | '.join(cells)} |")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", choices=list(REACH), default="small", help="paper needs a GPU")
    parser.add_argument("--device", choices=("cpu", "cuda"), help="by default cuda for the paper preset")
    parser.add_argument("--seeds", type=positive, default=3)
    parser.add_argument("--heat-steps", type=positive, default=100_000, help=f"to reach t = {END}")
    parser.add_argument(
        "--jobs", type=positive, help="runs side by side; by default one for each core, or one on a GPU"
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/equipde")
    parser.add_argument(
        "--output", type=Path, default=ROOT / "build/paper", help="folder for models and figures"
    )
    options = parser.parse_args()
    options.device = options.device or ("cuda" if options.preset == "paper" else "cpu")
    options.jobs = options.jobs or (1 if options.device == "cuda" else len(os.sched_getaffinity(0)))
    options.output = options.output.resolve()
    return options


def main() -> None:
    options = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    experiment = Experiment(options)
    jobs = [(model, seed) for model in NETWORKS for seed in range(options.seeds)]
    jobs += [(model, 0) for model in DIFFERENCES]
    with ThreadPoolExecutor(options.jobs) as pool:
        trials = list(pool.map(lambda job: experiment.trial(*job), jobs))
    print(
        f"The {options.preset} preset on {options.device}. Relative L2 errors: median and range of {options.seeds} seeds."
    )
    for title in trials[0].tables:
        print_table(title, trials)
    experiment.draw({trial.model: trial for trial in reversed(trials)})
    print(f"\nThe figures, from seed 0, are in {options.output}.")


if __name__ == "__main__":
    main()
