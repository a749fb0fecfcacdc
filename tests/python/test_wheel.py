"""pip, as docs/python.md shows it. Both tests build the project again, and need a package index."""

import importlib.metadata
import json
import sys
import venv
from pathlib import Path

import pytest
from pages import run

pytestmark = pytest.mark.slow

USE_THE_PACKAGE = """
import sys, equipde
assert equipde.__file__.startswith(sys.prefix)
assert equipde.solve(equipde.examples / "plate.toml").summary["errors"]["u"]["rms"] < 1
assert "torch" not in sys.modules
assert equipde.invariants([[0.0] * 32] * 32, 1, operator="se2-cnn")["lap"].shape == (32, 32)
assert equipde.train("from_python.h5", radius=1)["radius"] == 1
import equipde.nn
print(equipde.examples)
"""


def check_installation(environment, build, outside):
    def call(program, *arguments):
        return run([environment / "bin" / program, *arguments], cwd=environment.parent, env=outside)

    plate = Path(call("python", "-c", USE_THE_PACKAGE).strip(), "plate.toml")
    call("equipde", "train", "--radius", "1", "-o", "small.h5")
    assert json.loads(call("equipde", "solve", plate, "-o", "run.h5", "--json"))["errors"]["u"]["rms"] < 1
    assert "no result" not in call("equipde", "compare", plate, "--operators", "small.h5,fd2", "-o", "out")

    package = plate.parents[1]
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    for binary in [package / "bin/equipde", *package.glob("**/*.so")]:
        paths = "".join(line for line in run(["readelf", "-d", binary]).splitlines() if "PATH" in line)
        assert "$ORIGIN" in paths and "torch" not in paths and str(build) not in paths


def test_a_wheel_pins_its_torch_and_finds_it_in_another_folder(root, build, outside, tmp_path):
    pip_wheel = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps"]
    run([*pip_wheel, f"--config-settings=build-dir={build}-wheel", "-w", tmp_path, root], env=outside)
    (wheel,) = tmp_path.glob("equipde-*.whl")
    torch = importlib.metadata.distribution("torch")
    (built,) = importlib.metadata.distributions(path=[str(wheel)])
    assert f"torch=={torch.version}" in built.requires

    environment = tmp_path / "environment"
    venv.create(environment, with_pip=True)
    (site,) = environment.glob("lib/*/site-packages")
    (site / "torch.pth").write_text(str(torch.locate_file("")))
    run([environment / "bin/pip", "install", wheel], env=outside)
    check_installation(environment, build, outside)


def test_a_git_url_installs_into_an_empty_environment(root, build, outside, tmp_path):
    environment = tmp_path / "environment"
    venv.create(environment, with_pip=True)
    run([environment / "bin/pip", "install", f"git+{root.as_uri()}"], env=outside)
    check_installation(environment, build, outside)
