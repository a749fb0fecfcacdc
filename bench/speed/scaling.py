"""Time and memory at ten times the usual size, and the rate on a field that decays to zero."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import tomli_w
from problems import HEAT
from report import Options, in_turns, print_head, print_row


def report(options: Options, name: str, case: dict[str, Any], folder: Path) -> None:
    (folder / "case.toml").write_text(tomli_w.dumps(case))
    command = [
        str(options.build / "bin/equipde"),
        "solve",
        "case.toml",
        "-o",
        "run.h5",
        "--overwrite",
        "--json",
    ]
    measured = ["/usr/bin/time", "-o", "peak", "-f", "%M", *command, "--threads", str(options.threads)]
    cells = case["grid"]["cells"][0] ** 2

    def seconds_per_update() -> float:
        summary = json.loads(subprocess.check_output(measured, cwd=folder))
        return float(summary["stepping_seconds"] / summary["operator_applications"] / cells)

    (seconds,) = in_turns(options, seconds_per_update)
    print_row(name, 1e-9 / seconds, 1024 * int((folder / "peak").read_text()) / cells)


def main(options: Options) -> None:
    print_head("Scaling of heat with `learned`, in f64", "Run", "Gcell/s", "Peak bytes per cell")
    with tempfile.TemporaryDirectory() as folder:
        for cells in (2048, 6476):
            case = HEAT.case(cells, cells, 127, "learned", "f64")
            report(options, f"Euler steps, {cells}²", case, Path(folder))
            report(options, f"`auto`, {cells}²", case | {"time": {"end": 2, "frames": 1}}, Path(folder))
        case = HEAT.case(2048, 2048, 127, "learned", "f64")
        case["fields"]["u"]["initial"] = f"1e-307 * ({case['fields']['u']['initial']})"
        report(options, "Euler steps, 2048², decaying through the smallest numbers", case, Path(folder))
