"""`cmake --install`, used from another folder after the prefix was moved."""

import math
import os

import pytest
from pages import run, steps_of


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run(["cmake", "--install", build, "--prefix", folder / "first"])
    return (folder / "first").rename(folder / "moved")


def test_the_program_trains_solves_and_compares_without_the_build(prefix, build, outside, tmp_path):
    def equipde(*arguments):
        environment = outside | {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
        return run([prefix / "bin/equipde", *arguments], cwd=tmp_path, env=environment)

    plate = prefix / "share/equipde/examples/plate.toml"
    equipde("train", "--radius", "1", "-o", "small.h5")
    assert "learned" in equipde("solve", plate, "-o", "run.h5")
    table = equipde(
        "compare", plate, "--operators", f"small.h5,{prefix}/share/equipde/models/learned.h5", "-o", "out"
    )
    assert "no result" not in table

    searched = "".join(log.read_text() for log in tmp_path.glob("loader.*"))
    assert f"calling init: {prefix}/bin/../lib" in searched
    assert f"{build}/" not in searched


def test_the_programs_of_the_manual_build_and_run(prefix, root, outside, tmp_path):
    steps = steps_of(root / "docs/library.md")
    steps = steps[[step.kind for step in steps].index("file") :]
    environment = outside | {
        "CMAKE_PREFIX_PATH": str(prefix),
        "PATH": f"{prefix}/bin{os.pathsep}{outside['PATH']}",
    }
    printed = {step.text.split()[0]: step.take(tmp_path, environment) for step in steps}

    centre = float(printed["build/solve"].split()[-1])
    assert centre == pytest.approx(math.exp(-2 * math.pi**2 * 0.05), rel=1e-3)
    assert float(printed["build/layer"].split()[-1]) < 1e-5
