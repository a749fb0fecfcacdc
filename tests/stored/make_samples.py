"""Archives runs and models as a release writes them, for tests/python/test_stored_files.py.

    python tests/stored/make_samples.py CHECKOUT tests/stored/VERSION.tar.xz

CHECKOUT holds the release, built in build/. Add an archive with each release, and never remake one.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

Table = dict[str, Any]

DECAY = "exp(-2*t/9) * cos(x/3) * cos(y/3)"
WAVE = "cos(x/3) * cos(y/3) * sin(sqrt(2)/3*t + 1)"


def case(equation: str, exact: str, field: Table | None = None, **tables: Table) -> Table:
    """On 12 x 12 cells, with a solution that is known."""
    whole: Table = {
        "grid": {"x": [0, 3 * np.pi], "y": [0, 3 * np.pi], "cells": [12, 12]},
        "fields": {"u": {"equation": equation, "initial": exact, "exact": exact} | (field or {})},
        "time": {"end": 3, "frames": 3},
        "probes": {"spot": [4, 3]},
        "integrals": {"square": "u^2"},
    }
    return whole | {name: whole.get(name, {}) | table for name, table in tables.items()}


def heat(field: Table | None = None, **tables: Table) -> Table:
    return case("u_t = lap(u)", DECAY, field, **tables)


def wave(**tables: Table) -> Table:
    return case("u_tt = lap(u)", WAVE, {"initial_t": "cos(x/3) * cos(y/3) * sqrt(2)/3 * cos(1)"}, **tables)


def pinn(name: str, whole: Table) -> Table:
    return whole | {
        "time": {"end": 3, "frames": 3, "dt": 0.125},
        "solver": {"operator": f"{name}.model.h5"},
        "pinn": {"channels": 8, "layers": 2, "steps": 600},
    }


EULER = {"scheme": "euler"}
SINGLE = {"precision": "f32"}
PERIODIC = {"x": [0, 6 * np.pi], "y": [0, 6 * np.pi], "periodic": ["x", "y"]}
LAYER = "exp(-t/9) * cos(y/3)"  # It solves the equation whatever k(x, t) is.
DRIFT = "exp(-t/9) * cos((y - t^2/6) / 3)"
IN_LAYERS = f"u_t = div_grad(k, u) + (k - 1)/9 * {LAYER}"

RUNS = {
    "chebyshev": heat(),
    "long-chebyshev-f32": case(
        "u_t = lap(u) + (2/9 - 1/500) * exp(-t/500) * cos(x/3) * cos(y/3)",
        "exp(-t/500) * cos(x/3) * cos(y/3)",
        time={"end": 900},
        solver=SINGLE,
    ),
    "wave-stages": wave(),
    "euler": heat(time=EULER | {"dt": 1e-4}),
    "leapfrog-f32": wave(time=EULER | {"dt": 2e-4}, solver=SINGLE),
    "heun-noise": case("u_t = lap(u) - u^3/1000 + 1e-3*noise()", DECAY, solver={"seed": 5}),
    "fixed-dt": heat(time={"dt": 0.07}, solver={"operator": "fd4"}),
    "steady": case(
        "u_t = lap(u)",
        "x / (3*pi)",
        {"initial": 0, "boundary": {"left": {"value": 0}, "right": {"value": 1}}},
        time={"end": 84, "steady": 3e-5},
    ),
    "range-guard": case(
        "u_t = lap(u)",
        "erfc(x / (2*sqrt(t)))",
        {"initial": 0, "boundary": {"left": {"value": 1}}},
        grid={"x": [0, 16], "y": [0, 6], "cells": [32, 12]},
    ),
    "smooth-material": case(IN_LAYERS, LAYER, parameters={"k": "1 + t * cos(x/3) / 20"}),
    "roughening-material": case(IN_LAYERS, LAYER, parameters={"k": "exp(t * cos(2*x) / 2)"}),
    "mask-and-hold": heat(
        {
            "boundary": {"edge": {"value": DECAY}},
            "hold": [{"where": "hypot(x - 6, y - 6) < 1.2", "value": DECAY}],
        },
        grid={"domain": "hypot(x - 4.7, y - 4.7) < 4.5"},
    ),
    "three-orders-f32": wave(
        fields={
            "v": {"equation": "v_ttt = -v_t", "initial": 0, "initial_t": 1, "exact": "sin(t)"},
            "w": {"equation": "w_t = v_t", "initial": {"file": "ones.npy"}, "exact": "1 + sin(t)"},
        },
        solver=SINGLE,
        time={"tolerance": 1e-6},
    ),
    "built-in-network": heat(solver={"operator": "se2-cnn"}),
    **{
        name: heat(solver={"operator": f"{name}.model.h5"})
        for name in ("compact-1", "compact-4", "se2-cnn", "r2-cnn")
    },
    "pinn-heat": pinn("pinn-heat", heat({"boundary": {"left": {"value": DECAY}}})),
    "pinn-reaction": pinn("pinn-reaction", case(f"u_t = lap(u) - u^3 + ({DECAY})^3", DECAY)),
    "pinn-material": pinn("pinn-material", case(IN_LAYERS, LAYER, parameters={"k": {"file": "layers.npy"}})),
    "pinn-nonlinear-material": pinn(
        "pinn-nonlinear-material",
        case("u_t = div_grad(1 + u/4, u) + exp(-2*t/9) * cos(2*y/3) / 36", LAYER),
    ),
    "pinn-transport": pinn(
        "pinn-transport",
        case(
            f"u_t = div_grad(k, u) - grad_dot(u, y) * t/3 + (k - 1)/9 * {DRIFT}",
            DRIFT,
            grid=PERIODIC,
            parameters={"k": "1 + cos(x/3) / 20"},
        ),
    ),
    # The smallest run, which the tests also damage.
    "tiny": {
        "grid": {"x": [0, 4], "y": [0, 3], "cells": [4, 3]},
        "fields": {
            "u": {
                "equation": "u_t = lap(u)",
                "initial": "cos(pi*x/4)",
                "exact": "cos(pi*x/4) * exp(-pi^2/16*t)",
            }
        },
        "time": {"end": 1, "frames": 2, "scheme": "euler", "dt": 0.1},
        "solver": {"operator": "fd2"},
        "integrals": {"total": "u"},
    },
}

TRAININGS = {
    "compact-1": ["--radius=1", "--seed=3"],
    "compact-4": ["--radius=4", "--seed=3"],
    "se2-cnn": ["--model=se2-cnn", "--steps=1500"],
    "r2-cnn": ["--model=r2-cnn", "--steps=1500"],
}

# The share of the time after which a run is interrupted: within its second frame, or while the guard acts.
STOPS = {"range-guard": 0.01}
STOP, KILL = 0.4, 0.7


def make(checkout: Path, folder: Path) -> None:
    def call(*words: str | Path) -> None:
        subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    program, libraries, stop_run = checkout / "build/bin/equipde", checkout / "build/lib", folder / "stop_run"
    source = Path(__file__).resolve().with_name("stop_run.cpp")
    linking = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lequipde"]
    call("c++", "-std=c++20", f"-I{checkout}", source, "-o", stop_run, *linking)
    np.save(folder / "ones.npy", np.ones((12, 12)))
    np.save(folder / "layers.npy", np.tile(np.repeat([1.0, 0.25], 6), (12, 1)))
    for name, options in TRAININGS.items():
        call(program, "train", *options, "-o", f"{name}.model.h5", "--threads=1")
    for name, whole in RUNS.items():
        toml = f"{name}.toml"
        (folder / toml).write_text(tomli_w.dumps(whole))
        if "pinn" in whole:
            call(program, "pinn", toml, "-o", f"{name}.model.h5", "--threads=1")
        call(program, "solve", toml, "-o", f"{name}.complete.h5")
        if name == "tiny":
            continue
        for state in ("interrupted", "killed"):
            call(stop_run, toml, f"{name}.{state}.h5", str(STOPS.get(name, STOP)), "interrupt")
        call(stop_run, toml, f"{name}.killed.h5", str(KILL), "kill")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        make(Path(sys.argv[1]).resolve(), Path(folder))
        with tarfile.open(sys.argv[2], "w:xz") as archive:
            for file in sorted(Path(folder).iterdir()):
                if file.suffix in (".h5", ".toml", ".npy"):
                    archive.add(file, file.name)


if __name__ == "__main__":
    main()
