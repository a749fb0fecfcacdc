"""`equipde solve` under mpirun. tests/solver/devices/communicator_test.cpp covers each feature of a case on its own."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

CASE = """
[grid]
x = [0, 14]
y = [0, 203]
cells = [14, 203]
periodic = ["y"]
domain = "hypot(x - 7, y - 100) > 4"
[parameters]
k = { file = "k.h5:/k" }
[fields.u]
equation = "u_t = div_grad(k, u) + v - u^3 + 0.1*noise()"
initial = { file = "u.npy" }
boundary.left = { value = "sin(t + y)" }
[fields.v]
equation = "v_tt + v_t = -0.01*lap(lap(v)) - u"
initial = { file = "v.csv" }
[time]
end = 2
frames = 4
dt = 0.01
[probes]
seam = [3, 0]
[integrals]
energy = "grad_sq(u)"
"""
ADAPTIVE = ["--set=fields.u.equation=u_t = lap(u) + v - u^3"]
LONG = ["--set=time.end=2000", "--set=time.frames=4000"]


class Folder:
    def __init__(self, program, path):
        self.program, self.path = program, path
        (path / "case.toml").write_text(CASE)
        u, v, k = np.random.default_rng(0).random((3, 203, 14))
        np.save(path / "u.npy", np.asfortranarray(u))
        np.savetxt(path / "v.csv", v, delimiter=",")
        with h5py.File(path / "k.h5", "w") as file:
            file["k"] = 1 + k

    def start(self, ranks, *words, through=()):
        launcher = ["mpirun", "--quiet", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks)]
        command = [*(launcher if ranks > 1 else []), *through, self.program, *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        # Shared memory is enough on one machine, and probing for networks takes a quarter of a second.
        environment = os.environ | {
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_mpi_yield_when_idle": "1",
        }
        return subprocess.Popen(command, cwd=self.path, text=True, env=environment, **pipes)

    def solve(self, ranks, output, *words):
        return self.start(ranks, "solve", "case.toml", "-o", output, "--json", *words)

    def contents(self, output):
        with h5py.File(self.path / output) as run:
            names = ["time", "u", "v", *(f"series/{name}" for name in run["series"])]
            return {name: run[name][:].tobytes() for name in names}


def frames_in(run):
    if not run.exists():
        return 0
    with h5py.File(run) as file:
        return len(file["time"])


def summary_of(process):
    printed, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return json.loads(printed)


def failure_of(process):
    """The exit status, and the one message."""
    printed, errors = process.communicate(timeout=120)
    messages = [line for line in errors.splitlines() if line.startswith("equipde")]
    assert printed == "" and len(messages) == 1, errors
    return process.returncode, messages[0]


@pytest.fixture
def folder(program, build, tmp_path):
    if not shutil.which("mpirun") or not (build / "lib/libequipde_mpi.so").exists():
        pytest.skip("built without MPI")
    return Folder(program, tmp_path)


@pytest.mark.parametrize("words", [[], ADAPTIVE], ids=["noisy", "adaptive"])
def test_the_run_file_does_not_depend_on_the_ranks(folder, words):
    (folder.path / "case.toml").write_text(CASE.replace("dt = 0.01", "") if words else CASE)
    for ranks in (1, 2, 3, 4):
        assert summary_of(folder.solve(ranks, f"{ranks}.h5", *words))["processes"] == ranks
        assert folder.contents(f"{ranks}.h5") == folder.contents("1.h5")


def test_resampled_files_with_gaps_and_their_outlines_do_not_depend_on_the_ranks(folder):
    coarse = 1 + np.random.default_rng(0).random((29, 7))
    coarse[13:16, 2:5] = np.nan
    np.save(folder.path / "k.npy", coarse)
    words = ['--set=parameters.k={file="k.npy[::-1]", resample=true}', "--set=grid.domain=k > 0"]
    words += ["--set=fields.u.equation=u_t = div_grad(k, u) + (y > 9*x)"]
    outlines = []
    for ranks in (1, 3):
        summary_of(folder.solve(ranks, f"{ranks}.h5", *words))
        with h5py.File(folder.path / f"{ranks}.h5") as run:
            outlines.append([run["case-outlines"][name][:].tobytes() for name in ("domain", "materials")])
    assert (folder.contents("3.h5"), outlines[1]) == (folder.contents("1.h5"), outlines[0])


@pytest.mark.parametrize("words", [[], ADAPTIVE], ids=["noisy", "adaptive"])
def test_a_run_resumes_on_other_ranks(folder, words):
    summary_of(folder.solve(1, "whole.h5", *words))
    for ranks, frames in ((3, 1), (1, 2), (2, 4)):
        shorter = [f"--set=time.end={frames / 2}", f"--set=time.frames={frames}"]
        summary = summary_of(folder.solve(ranks, "parts.h5", "--resume", *shorter, *words))
    assert summary["resumed_from"] == 1
    assert folder.contents("parts.h5") == folder.contents("whole.h5")


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["--set=time.ned=1"], 2, "ned"),
        (["--set=fields.u.initial=1/(150.5 - y)"], 2, "y = 150.5"),
        (["--set=parameters.k.file=nan.npy"], 2, "[140, 3]"),
        (["--set=solver.operator=se2-cnn"], 2, "one process"),
        (["--set=fields.u.equation=u_t = u^2", "--set=fields.u.initial=y > 190"], 3, "diverged at t = 1"),
    ],
)
def test_a_fault_on_any_rank_ends_all_with_one_message(folder, words, status, text):
    values = np.ones((203, 14))
    values[140, 3] = np.nan
    np.save(folder.path / "nan.npy", values)
    actual, message = failure_of(folder.solve(3, "run.h5", *words))
    assert actual == status and text in message
    assert (folder.path / "run.h5").exists() == (status == 3)


def test_an_existing_output_and_other_commands_are_refused(folder):
    (folder.path / "run.h5").write_text("kept")
    assert failure_of(folder.solve(2, "run.h5"))[0] == 2
    assert (folder.path / "run.h5").read_text() == "kept"
    assert failure_of(folder.start(2, "inspect", "fd2")) == (
        2,
        "equipde: only `equipde solve` runs on several processes; leave out mpirun, or add --independent",
    )


def test_jobs_in_folders_of_their_own_are_refused_unless_independent(folder):
    jobs = []
    for rank in range(2):
        (folder.path / str(rank)).mkdir()
        jobs.append(Folder(folder.program, folder.path / str(rank)))
        np.save(jobs[-1].path / "u.npy", np.full((203, 14), rank))
    in_own_folder = ["sh", "-c", 'cd "$OMPI_COMM_WORLD_RANK" && exec "$@"', "sh"]
    for output in ("run.h5", folder.path / "shared.h5"):
        status, message = failure_of(
            folder.start(2, "solve", "case.toml", "-o", output, through=in_own_folder)
        )
        assert status == 2 and "--independent" in message
    assert not list(folder.path.rglob("*.vtkhdf"))

    process = folder.start(2, "solve", "case.toml", "-o", "run.h5", "--independent", through=in_own_folder)
    process.communicate(timeout=120)
    assert process.returncode == 0
    for job in jobs:
        summary_of(job.solve(1, "alone.h5"))
        assert job.contents("run.h5") == job.contents("alone.h5")


def test_the_launcher_of_another_mpi_is_refused(folder):
    as_mpich_does = ["env", "PMI_SIZE=4", "PMI_RANK=1", "OMPI_MCA_ess_singleton_isolated=1"]
    status, message = failure_of(folder.start(1, "solve", "case.toml", "-o", "run.h5", through=as_mpich_does))
    assert status == 2 and "started 4 processes, but MPI finds 1" in message
    assert not (folder.path / "run.h5").exists()


def test_a_replacement_takes_the_old_runs_place(folder):
    (folder.path / "run.h5").write_text("kept")
    status, message = failure_of(
        folder.solve(2, "run.h5", "--overwrite", "--set=fields.u.equation=u_t = 9 + u^2")
    )
    assert status == 3 and "run.unfinished.h5" in message
    assert (folder.path / "run.h5").read_text() == "kept"
    assert summary_of(folder.solve(2, "run.h5", "--overwrite"))["output"] == "run.h5"
    assert frames_in(folder.path / "run.h5") == 5


@pytest.mark.parametrize(("victim", "how"), [(0, signal.SIGKILL), (1, signal.SIGKILL), (1, signal.SIGTERM)])
def test_a_killed_rank_loses_no_frame(folder, victim, how):
    run = folder.path / "run.h5"
    process = folder.solve(2, "run.h5", *LONG)
    while process.poll() is None and frames_in(run) <= 3:
        time.sleep(0.002)
    ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(ranks[victim]), how)
    process.communicate(timeout=120)
    assert process.returncode != 0

    with h5py.File(run) as file:
        frames = len(file["time"])
        kept = file["u"][:frames].tobytes()
    assert frames > 3
    further = [f"--set=time.end={(frames + 2) / 2}", f"--set=time.frames={frames + 2}"]
    summary_of(folder.solve(3, "run.h5", "--resume", *further))
    summary_of(folder.solve(1, "whole.h5", *further))
    assert folder.contents("run.h5") == folder.contents("whole.h5")
    assert folder.contents("run.h5")["u"].startswith(kept)
