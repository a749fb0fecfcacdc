"""A deep network as the solver's operator."""

import subprocess
import sys

import h5py
import numpy as np
import pytest

import equipde

REACH = 4
PLATE = equipde.examples / "plate.toml"


def one_euler_step(u, rate, operator, periodic=()):
    """The rate that the solver used, on unit cells."""
    dt = 2.0**-12
    case = {
        "grid": {
            "x": [0, u.shape[1]],
            "y": [0, u.shape[0]],
            "cells": list(u.shape[::-1]),
            "periodic": list(periodic),
        },
        "fields": {"u": {"equation": f"u_t = {rate}", "initial": u}},
        "time": {"end": dt, "dt": dt, "frames": 1, "scheme": "euler"},
        "solver": {"operator": operator},
    }
    return (equipde.solve(case)["u"][-1] - u) / dt


@pytest.fixture
def u():
    return np.random.default_rng(0).random((15, 18))


@pytest.mark.parametrize("invariant", ["grad_sq", "lap", "grad_hess_grad", "hess_sq"])
def test_the_network_acts_inside_and_differences_near_walls(u, invariant):
    rate = f"lap(u) + 0.1*{invariant}(u)"
    expected = one_euler_step(u, rate, "fd2")
    learned = equipde.invariants(u, 1, operator="se2-cnn")
    inside = (slice(REACH, -REACH),) * 2
    assert np.abs(expected - learned["lap"] - 0.1 * learned[invariant])[inside].max() > 0.01
    expected[inside] = (learned["lap"] + 0.1 * learned[invariant])[inside]
    np.testing.assert_allclose(one_euler_step(u, rate, "se2-cnn"), expected, atol=1e-10)


def test_nested_invariants_use_it_twice_and_wrap_around(u):
    def lap(field):
        return equipde.invariants(field, 1, operator="se2-cnn", periodic=True)["lap"]

    actual = one_euler_step(u, "lap(u^3 - lap(u))", "se2-cnn", "xy")
    np.testing.assert_allclose(actual, lap(u**3 - lap(u)), atol=1e-10)


def test_it_solves_the_plate_in_any_unit():
    error = equipde.solve(PLATE, overrides={"solver.operator": "se2-cnn"}).summary["errors"]["u"]
    assert error["relative_l2"] < 0.02

    steps = {"solver.operator": "se2-cnn", "time.scheme": "euler", "time.end": 0.002, "time.dt": 1e-4}
    scaled = {
        "grid.x": [0, 1000],
        "grid.y": [0, 1000],
        "parameters.alpha": 1e6,
        "fields.u.initial": 300,
        "fields.u.boundary.all.value": 300,
        "fields.u.boundary.top.value": 100300,
    }
    plain = equipde.solve(PLATE, overrides=steps)["u"]
    np.testing.assert_allclose(
        equipde.solve(PLATE, overrides=steps | scaled)["u"], 1000 * plain + 300, atol=1e-6
    )


@pytest.mark.parametrize("scheme", ["auto", "euler"])
def test_a_network_that_amplifies_is_stopped_with_its_good_frames(root, program, tmp_path, scheme):
    model = tmp_path / "model.h5"
    model.write_bytes((root / "models/builtin/se2-cnn.h5").read_bytes())
    with h5py.File(model, "r+") as file:
        last = max(name for name in file["weights"] if name.startswith("curvature"))
        file["weights"][last][...] = -file["weights"][last][...]

    words = [f"--set=solver.operator={model}", f"--set=time.scheme={scheme}", "--set=time.frames=40"]
    result = subprocess.run(
        [program, "solve", PLATE, *words, "-o", tmp_path / "run.h5"], capture_output=True, text=True
    )
    assert result.returncode == 3 and 'field "u" grew' in result.stderr
    with h5py.File(tmp_path / "run.h5") as run:
        assert run.attrs["status"] in ("diverged", b"diverged")
        assert len(run["time"]) > 1 and run["u"][:].min() > -5 and run["u"][:].max() < 100


@pytest.mark.parametrize(
    ("example", "overrides", "text"),
    [("plate", {"grid.cells": [8, 8]}, "at least 9"), ("plate-with-hole", {}, "would go unused")],
)
def test_a_case_that_would_not_use_it_is_refused(example, overrides, text):
    with pytest.raises(equipde.InputError, match=text):
        equipde.solve(
            equipde.examples / f"{example}.toml", overrides=overrides | {"solver.operator": "se2-cnn"}
        )


@pytest.mark.parametrize("steps", [5_000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_memory_stays_flat(program, tmp_path, steps):
    def peak_kilobytes(count):
        words = ["--set=solver.operator=se2-cnn", "--set=time.scheme=euler", f"--set=time.dt={0.01 / count}"]
        command = [
            str(word)
            for word in (program, "solve", PLATE, *words, "-o", tmp_path / f"{count}.h5", "--threads=1")
        ]
        script = f"import resource as r, subprocess as s; s.check_output({command}); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        return int(subprocess.check_output([sys.executable, "-c", script]))

    assert peak_kilobytes(steps) < peak_kilobytes(200) + 4000
