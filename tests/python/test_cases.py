"""Solves each case under tests/cases with default settings, and tests the `# check:` lines at its top.

A check is Python. It sees each field's last frame and each series' last value by name, `all_of[NAME]` for every frame
or sample, `error` against `exact`, `end`, `status`, `message`, `np`, and `near(value, right, relative)`.
"""

import json
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

CASES = sorted((Path(__file__).parents[1] / "cases").rglob("*.toml"))


def results_in(run, summary):
    with h5py.File(run) as file:
        saved = dict(file) | dict(file["series"])
        all_of = {name: data[()] for name, data in saved.items() if isinstance(data, h5py.Dataset)}
    errors = np.array([norms["max"] for norms in summary["errors"].values()], float)
    last = {name: values[-1] for name, values in all_of.items() if len(values)}
    return last | {"all_of": all_of, "end": summary["end"], "error": errors.max() if errors.size else np.nan}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_case_meets_its_checks(case, program, tmp_path):
    checks = re.findall(r"^# check: (.+)$", case.read_text(), re.MULTILINE)
    assert checks
    run = tmp_path / "run.h5"
    done = subprocess.run(
        [program, "solve", case, "--json", "-o", run], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 or any("status" in check for check in checks), done.stderr

    names = {"np": np, "near": lambda value, right, relative: abs(value - right) <= relative * abs(right)}
    names |= {"status": done.returncode, "message": done.stderr}
    if done.returncode == 0:
        names |= results_in(run, json.loads(done.stdout))
    for check in checks:
        assert eval(check, names), check
