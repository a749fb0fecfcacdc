import gc
import json
import multiprocessing
import os
import signal
import subprocess
import threading
import tomllib

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import equipde

X, Y = np.meshgrid((np.arange(48) + 0.5) / 24, (np.arange(24) + 0.5) / 24)
MODE = np.cos(np.pi * X) * np.cos(2 * np.pi * Y)
ENDLESS = {"time.scheme": "euler", "time.dt": 1e-9, "time.end": 1e3}


def heat(initial=MODE, **parameters):
    """An insulated box, in which MODE decays at the rate 5 pi^2 alpha."""
    return {
        "grid": {"x": (0, 2), "y": np.array([0, 1]), "cells": [np.int64(48), 24]},
        "parameters": parameters or {"alpha": np.float32(0.5)},
        "fields": {"u": {"equation": "u_t = alpha * lap(u)", "initial": initial}},
        "time": {"end": 0.04, "frames": 4, "tolerance": 1e-8},
        "probes": {"corner": [X[0, 0], Y[0, 0]]},
    }


def test_a_mode_decays_at_its_rate():
    run = equipde.solve(heat())
    assert_allclose(run.time, [0, 0.01, 0.02, 0.03, 0.04])
    assert_allclose(run.x, X[0])
    assert_allclose(run.y, Y[:, 0])
    assert_allclose(run["u"], np.exp(-2.5 * np.pi**2 * run.time)[:, None, None] * MODE, atol=1e-4)
    assert_allclose(run.series["corner_u"], np.exp(-2.5 * np.pi**2 * run.series["t"]) * MODE[0, 0], atol=1e-4)


def test_parameters_may_be_arrays_and_feed_formulas():
    run = equipde.solve(heat(quarter=np.full(X.shape, 0.25), alpha="2 * quarter"))
    assert_allclose(run["u"][-1], np.exp(-0.1 * np.pi**2) * MODE, atol=1e-4)


def test_results_are_the_programs_bit_for_bit(program, tmp_path):
    case, file = equipde.examples / "wave.toml", tmp_path / "run.h5"
    printed = subprocess.check_output([program, "solve", case, "--set", "time.end=0.1", "-o", file, "--json"])
    as_dict = tomllib.loads(case.read_text())
    with h5py.File(file) as expected:
        for given in case, str(case), as_dict:
            run = equipde.solve(given, overrides={"time.end": 0.1})
            assert_array_equal(run["u"], expected["u"])
            assert_array_equal(run.series["energy"], expected["series/energy"])
            assert run.summary["errors"] == json.loads(printed)["errors"]


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda a: a.astype(">f4"),
        lambda a: a.astype(np.int16),
        lambda a: a[::-1].copy()[::-1],
    ],
)
def test_each_value_keeps_its_place_whatever_the_layout(arrange):
    ramp = np.arange(48.0) + 100 * np.arange(24.0)[:, None]
    assert_array_equal(equipde.solve(heat(arrange(ramp)))["u"][0], ramp)


def test_overrides_take_arrays_tables_and_text():
    walls = {"all": {"value": 7}}
    holds = [{"where": "x < 0.1" + " " * 200, "value": 7}]
    overrides = {"fields.u.initial": np.full((29, 29), 7), "fields.u.boundary": walls, "fields.u.hold": holds}
    run = equipde.solve(equipde.examples / "plate.toml", overrides={**overrides, "solver.operator": "fd2"})
    assert run.summary["operator"].startswith("fd2")
    assert_allclose(run["u"], 7)


def test_results_are_the_solvers_own_memory_and_outlive_the_run():
    u = equipde.solve(heat(), overrides={"solver.precision": "f32"})["u"]
    gc.collect()
    equipde.solve(heat(0), overrides={"solver.precision": "f32"})
    assert not u.flags.owndata and u.flags.writeable
    assert_array_equal(u[0], MODE.astype(np.float32), strict=True)


def test_a_case_without_series_has_only_their_times():
    assert list(equipde.solve(equipde.examples / "plate.toml").series) == ["t"]


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        (heat() | {"time": {"ennd": 1}}, {}, r'^<dict>: .*"ennd"; did you mean "end"'),
        (heat(beta=1), {}, "^<dict>: .*alpha"),
        (heat(MODE.T), {}, "48.*24"),
        (heat(np.where(X + Y > 2.95, np.nan, 0)), {}, r"\[23, 47\] is NaN"),
        (heat(MODE * 1j), {}, "fields.u.initial: .*complex128"),
        (heat(MODE[None]), {}, r"shape \(1, 24, 48\)"),
        (heat(np.ma.masked_less(MODE, 0)), {}, "marked as missing"),
        (heat(None), {}, "fields.u.initial: .*None"),
        (heat('1"\n[solver]\nseed = "'), {}, "^<dict>: "),
        ("missing.toml", {}, "missing.toml"),
        (os.fsdecode(b"caf\xe9.toml"), {}, "caf..toml: no such file"),
        (equipde.examples / "plate.toml", {"overrides": {"fields.u.initial": MODE}}, ": <array 1> has 48"),
        (heat(), {"overrides": {"solver.operator": "fd3"}}, "did you mean"),
        (heat(), {"device": "gpu"}, "auto, cpu, cuda"),
        (heat(), {"threads": 0}, "threads"),
    ],
)
def test_bad_input_is_a_value_error_that_names_its_cause(case, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        equipde.solve(case, **options)
    assert caught.type is equipde.InputError


def test_blowing_up_raises_diverged():
    with pytest.raises(equipde.Diverged, match=r'"u" diverged at t = (1|0\.9)'):
        equipde.solve(
            heat(1), overrides={"fields.u.equation": "u_t = u^2", "time.end": 2, "time.tolerance": 1e-5}
        )


def test_ctrl_c_stops_a_run_while_other_threads_go_on():
    started = threading.Event()
    presser = threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT))
    presser.start()
    with pytest.raises(KeyboardInterrupt) as caught:
        equipde.solve(heat(), overrides=ENDLESS, progress=lambda done: done > 0 and started.set())
    presser.join()
    assert "interrupted" in caught.value.__notes__[0]


def test_progress_rises_to_one():
    seen = []
    equipde.solve(heat(), progress=seen.append)
    assert seen == sorted(seen) and seen[0] < 1 and seen[-1] == 1


def test_a_stopped_file_resumes_bit_for_bit_but_not_with_other_arrays(tmp_path):
    case, file = heat(alpha=np.full(X.shape, 0.5)), tmp_path / "run.h5"
    with pytest.raises(ZeroDivisionError):
        equipde.solve_to_file(case, file, progress=lambda done: 1 / 0)
    with h5py.File(file) as stopped:
        assert len(stopped["time"]) < 5
    with pytest.raises(equipde.InputError, match="exists"):
        equipde.solve_to_file(case, file)
    with pytest.raises(equipde.InputError, match="alpha"):
        equipde.solve_to_file(heat(alpha=np.full(X.shape, 0.4)), file, resume=True)
    assert equipde.solve_to_file(case, file, resume=True)["frames"] == 4
    with h5py.File(file) as resumed:
        assert_array_equal(resumed["u"], equipde.solve(case)["u"])


def solve_on_two_threads():
    case = heat("x * y") | {"grid": {"x": [0, 1], "y": [0, 1], "cells": [512, 512]}, "time": {"end": 1e-6}}
    return equipde.solve(case, threads=2)["u"][-1].sum()


def test_a_forked_child_can_use_threads_after_its_parent():
    expected = solve_on_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(solve_on_two_threads).get(timeout=300) == expected


def test_compare_writes_the_table(tmp_path):
    table = equipde.compare(equipde.examples / "plate.toml", ["fd2", "learned"], tmp_path / "out")
    assert [row.split(",")[0] for row in table.read_text().splitlines()] == ["operator", "fd2", "learned"]
    assert (tmp_path / "out/comparison.png").exists()
    with pytest.raises(ZeroDivisionError):
        equipde.compare(heat("x"), ["fd2"], tmp_path / "stopped", progress=lambda done: 1 / 0)
    assert not (tmp_path / "stopped").exists()
