"""Each feature through the command line, the C++ library and Python, on small, large and awkward inputs."""

import contextlib
import itertools
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from cases import BROADBAND
from problems import HEAT, PRECISIONS, initial
from report import Options, in_turns, print_head, print_row, timed

import equipde

SHAPES = ((29, 29), (256, 256), (1001, 517), (16, 65536), (65536, 16), (2048, 2048), (8192, 8192))
CELL_UPDATES = 2e8

# Changes to the heat case. All are between insulated walls, under `auto`.
FEATURES: dict[str, dict[str, Any]] = {
    "heat": {},
    "wave": {"equation": "u_tt = lap(u)"},
    "noise": {"equation": "u_t = lap(u) + 0.01*noise()"},
    "convection": {"boundary": {"all": {"gradient": "-0.1*u"}}},
    "moving wall": {"boundary": {"left": {"value": "sin(t + y/9)"}}},
    "two materials": {"equation": "u_t = div_grad(1 + 9*(x > 14), u)"},
    "held region": {"hold": [{"where": "hypot(x - 14, y - 14) < 5", "value": 1}]},
}

Job = tuple[list[str], Callable[..., object], float]
"""The command's words, the call from Python, and the cell updates if it is a run."""


def solving(case: dict[str, Any]) -> Job:
    Path("case.toml").write_text(tomli_w.dumps(case))
    updates = np.prod(case["grid"]["cells"]) * equipde.solve(case).summary["operator_applications"]
    return ["solve", "case.toml"], partial(equipde.solve, "case.toml"), float(updates)


def with_feature(name: str, cells: int) -> Job:
    case = HEAT.case(cells, cells, 1, "learned", "f64")
    case["fields"]["u"] |= {"boundary": {}} | FEATURES[name]
    return solving(case | {"time": {"end": 2, "frames": 1}})


def euler_steps(nx: int, ny: int, precision: str) -> Job:
    return solving(HEAT.case(nx, ny, int(np.clip(CELL_UPDATES / nx / ny, 31, 1e5)), "learned", precision))


def evaluating(cells: int) -> Job:
    np.save("field.npy", field := initial(cells))
    return ["invariants", "field.npy", "--spacing", "1"], partial(equipde.invariants, field, 1), 0


def comparing(cells: int) -> Job:
    Path("case.toml").write_text(tomli_w.dumps(BROADBAND.case(cells)))
    call = partial(equipde.compare, "case.toml", ["learned", "fd2"], "call", overwrite=True)
    return ["compare", "case.toml", "--operators", "learned,fd2"], call, 0


def jobs() -> Iterator[tuple[str, Callable[[], Job]]]:
    for (nx, ny), precision in itertools.product(SHAPES, PRECISIONS):
        yield f"Euler steps, {nx}x{ny}, {precision}", partial(euler_steps, nx, ny, precision)
    for name, cells in itertools.product(FEATURES, (29, 512)):
        yield f"`auto`, {name}, {cells}²", partial(with_feature, name, cells)
    for cells in (29, 4096):
        yield f"`invariants`, {cells}²", partial(evaluating, cells)
    yield "`compare`, 64²", partial(comparing, 64)
    yield "`train`", lambda: (["train"], partial(equipde.train, "call.h5", overwrite=True), 0)


def measure(options: Options, job: Job, threads: int) -> list[float]:
    words, call, _ = job
    output = "folder" if words[0] == "compare" else "command.h5"
    command = [
        str(options.build / "bin/equipde"),
        *words,
        "-o",
        output,
        "--overwrite",
        "--threads",
        str(threads),
    ]
    library = [str(options.build / "bin/library_call"), str(threads), *[*words, "library.h5"][:2]]
    return in_turns(
        options,
        timed(partial(subprocess.run, command, check=True, capture_output=True)),
        lambda: float(subprocess.check_output(library)),
        timed(partial(call, threads=threads)),
    )


def main(options: Options) -> None:
    title = f"Milliseconds with `learned`, on 1 and on {options.threads} threads"
    print_head(title, "Job", "Command", "C++", "Python", "Gcell/s from Python")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, prepare in jobs():
            if not options.selects(name):
                continue
            job = prepare()
            times = np.array([measure(options, job, threads) for threads in (1, options.threads)]).T
            rows = [*(1e3 * times), 1e-9 * job[2] / times[-1]]
            print_row(
                name, *(", ".join(f"{float(f'{x:.3g}'):g}" for x in pair) if pair[0] else "" for pair in rows)
            )
