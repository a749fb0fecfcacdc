"""Runs and models that earlier releases wrote, from the archives in tests/stored."""

import json
import subprocess
import tarfile
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray

# The exact solutions are of size 1 on coarse grids. A state or a velocity that was lost would cost 0.1 or more.
MOST_ERROR = 0.02


def stored(pattern):
    """As (archive, file)."""
    found = []
    for archive in sorted((Path(__file__).parents[1] / "stored").glob("*.tar.xz")):
        with tarfile.open(archive) as tar:
            names = [name for name in tar.getnames() if Path(name).match(pattern)]
        found += [pytest.param((archive, name), id=f"{archive.name[:-7]}-{name}") for name in names]
    assert found
    return found


class Sample:
    def __init__(self, program, folder, name):
        self.program, self.folder, self.file = program, folder, folder / name
        self.case = name.split(".")[0] + ".toml"

    def run(self, *words):
        command = [self.program, *words, "--json", "--threads=1"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def summary(self, *words):
        outcome = self.run(*words)
        assert outcome.returncode == 0, outcome.stderr
        return json.loads(outcome.stdout)

    def resume(self, *words):
        return self.summary("solve", self.case, "-o", self.file, "--resume", *words)

    def end(self):
        return tomllib.loads((self.folder / self.case).read_text())["time"]["end"]

    def contents(self):
        with h5py.File(self.file) as run:
            arrays = {name: item[:] for name, item in run.items() if isinstance(item, h5py.Dataset)}
            return arrays | {f"series/{name}": item[:] for name, item in run["series"].items()}


@pytest.fixture
def sample(request, program, tmp_path):
    archive, name = request.param
    with tarfile.open(archive) as tar:
        tar.extractall(tmp_path, filter="data")
    return Sample(program, tmp_path, name)


def assert_is_right(summary):
    assert summary["errors"]
    for name, error in summary["errors"].items():
        assert error["max"] < MOST_ERROR, name


def assert_continues(before, sample):
    after = sample.contents()
    for name, values in before.items():
        assert after[name][: len(values)].tobytes() == values.tobytes(), name
        assert len(after[name]) == len(after["series/t" if "/" in name else name if name in "xy" else "time"])
    assert np.all(np.diff(after["time"]) > 0)
    assert np.all(np.diff(after["series/t"]) > 0)


@pytest.mark.parametrize("sample", stored("*.interrupted.h5") + stored("*.killed.h5"), indirect=True)
def test_an_unfinished_run_goes_on_from_its_checkpoint(sample):
    before = sample.contents()
    summary = sample.resume()
    assert 0 < summary["resumed_from"] < summary["end"]
    assert summary["resumed_from"] not in before["time"]
    assert summary["end"] == sample.end() or summary["steady"]
    assert summary["frames"] == len(sample.contents()["time"]) - 1
    assert_is_right(summary)
    assert_continues(before, sample)


@pytest.mark.parametrize("sample", stored("*.complete.h5"), indirect=True)
def test_a_complete_run_opens_plots_and_goes_further(sample):
    before, whole = sample.contents(), sample.file.read_bytes()
    with xarray.open_dataset(sample.file) as run:
        assert run.u.dims == ("time", "y", "x")
    assert sample.summary("plot", sample.file, "-o", "run.png")["times"] == [before["time"][-1]]
    first = sample.resume()
    assert sample.file.read_bytes() == whole

    later = 4 / 3 * sample.end()
    second = sample.resume(f"--set=time.end={later}", "--set=time.frames=4")
    assert second["resumed_from"] == before["time"][-1]
    if first["steady"]:
        assert (second["end"], second["steps"]) == (first["end"], first["steps"])
    else:
        assert second["end"] == later
        assert second["steps"] > first["steps"] > 0
    assert_is_right(second)
    assert_continues(before, sample)


@pytest.mark.parametrize("sample", stored("tiny.complete.h5"), indirect=True)
def test_euler_steps_go_on_from_the_very_state(sample):
    sample.resume("--set=time.end=2", "--set=time.frames=4")
    run = sample.contents()
    assert run["time"].tolist() == [0, 0.5, 1, 1.5, 2]
    factor = 1 + 0.1 * (2 * np.cos(np.pi / 4) - 2)  # of a forward Euler step on this mode
    expected = factor ** (10 * run["time"].reshape(-1, 1, 1)) * np.cos(np.pi / 4 * run["x"]) * np.ones((3, 1))
    np.testing.assert_allclose(run["u"], expected, atol=1e-14)


@pytest.mark.parametrize("sample", stored("chebyshev.interrupted.h5"), indirect=True)
def test_another_case_is_still_refused(sample):
    for change in ("time.tolerance=1e-9", "solver.operator=fd2", "fields.u.equation=u_t = 2*lap(u)"):
        outcome = sample.run("solve", sample.case, "-o", sample.file, "--resume", f"--set={change}")
        assert outcome.returncode == 2
        assert change.split("=")[0] in outcome.stderr


@pytest.mark.parametrize("sample", stored("*.model.h5"), indirect=True)
def test_a_model_solves_its_case(sample):
    summary = sample.summary("solve", sample.case, "-o", "new.h5")
    assert sample.file.name in summary["operator"]
    assert_is_right(summary)


@pytest.mark.parametrize("sample", stored("pinn-*.model.h5"), indirect=True)
def test_a_pinn_refuses_another_equation(sample):
    equation = tomllib.loads((sample.folder / sample.case).read_text())["fields"]["u"]["equation"]
    outcome = sample.run("solve", sample.case, "-o", "new.h5", f"--set=fields.u.equation={equation} + u/1000")
    assert outcome.returncode == 2
    assert "another equation" in outcome.stderr
