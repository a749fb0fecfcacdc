"""Runs the GPU tests, compute-sanitizer, the examples against the CPU, trainings and benchmarks.

One call takes at most ten minutes. Steps that have passed are not repeated, so call it again to continue.
The exit status is 0 when all the chosen steps have passed, 1 if one failed, and 3 if some are left.
"""

import argparse
import json
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from subprocess import TimeoutExpired

from steps import BUNDLE, Attempt, Failed, Skipped, Step, all_steps
from tables import Record, tables_of

CALL_SECONDS = 570


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="run.sh", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", nargs="?", type=Path, default="gpu-results", help="(default: %(default)s)")
    parser.add_argument("--steps", default="*", help="names or patterns, as in 'tests-*,solve-plate'")
    parser.add_argument("--list", action="store_true", help="print the chosen steps' names and stop")
    parser.add_argument("--rehearse", action="store_true", help="use the CPU, and let the GPU tests skip")
    return parser.parse_args()


def use_bundled_libraries() -> None:
    torch = find_spec("torch")
    if torch is None or torch.origin is None:
        sys.exit(f"run.sh: {sys.executable} has no torch; set PYTHON to one that has")
    folder = Path(torch.origin).parent
    # The torch wheel brings NVRTC too, in case the toolkit's is not on the library path.
    paths = [
        folder / "lib",
        BUNDLE / "lib",
        os.environ.get("LD_LIBRARY_PATH"),
        *folder.parent.glob("nvidia/cu*/lib"),
    ]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(str(path) for path in paths if path)
    os.environ["PATH"] += os.pathsep + "/usr/local/cuda/bin"


def chosen(steps: list[Step], patterns: list[str]) -> list[Step]:
    for pattern in patterns:
        if not any(fnmatch(step.name, pattern) for step in steps):
            sys.exit(f"run.sh: no step is named {pattern}; --list prints them")
    return [step for step in steps if any(fnmatch(step.name, pattern) for pattern in patterns)]


def attempt(step: Step, results: Path, device: str, deadline: float) -> Record:
    start = time.monotonic()
    record: Record = {"device": device, "verdict": "passed", "figures": {}}
    with Attempt(results / f"{step.name}.log", min(deadline, start + step.seconds)) as running:
        try:
            record["figures"] = step.run(running)
        except TimeoutExpired:
            is_too_slow = start + step.seconds < deadline
            record["verdict"] = f"FAILED (over {step.seconds} s)" if is_too_slow else "left"
        except Skipped:
            record["verdict"] = "skipped" if device == "cpu" else "FAILED (skipped)"
        except (Failed, OSError) as failure:
            record["verdict"] = f"FAILED ({failure})"
    record["seconds"] = round(time.monotonic() - start)
    (results / f"{step.name}.json").write_text(json.dumps(record))
    print(summary_line(step.name, record), flush=True)
    return record


def summary_line(name: str, record: Record) -> str:
    return f"{name:44} {record['seconds']:4} s  {record['verdict']}"


def earlier_records(steps: list[Step], results: Path, device: str) -> dict[str, Record]:
    paths = {step.name: results / f"{step.name}.json" for step in steps}
    records = {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}
    if any(record["device"] != device for record in records.values()):
        sys.exit(f"run.sh: {results} would mix a rehearsal with a real run; name another folder")
    return records


def main() -> int:
    deadline = time.monotonic() + CALL_SECONDS
    arguments = parse_arguments()
    device = "cpu" if arguments.rehearse else "cuda"
    results: Path = arguments.results
    use_bundled_libraries()
    steps = all_steps(device)
    wanted = chosen(steps, arguments.steps.split(","))
    if arguments.list:
        print(*(step.name for step in wanted), sep="\n")
        return 0
    if device == "cuda" and shutil.which("nvidia-smi") is None:
        sys.exit("run.sh: no GPU was found; --rehearse checks the bundle without one")
    results.mkdir(parents=True, exist_ok=True)
    records = earlier_records(steps, results, device)

    def verdict(step: Step) -> str:
        return str(records[step.name]["verdict"]) if step.name in records else "left"

    def run(step: Step) -> None:
        if time.monotonic() < deadline:
            records[step.name] = attempt(step, results, device, deadline)

    # Steps that failed come last, so that they cannot keep the others from their turn.
    left = [step for step in wanted if verdict(step) == "left"]
    failed = [step for step in wanted if verdict(step).startswith("FAILED")]
    for pending in left, failed:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(run, [step for step in pending if not step.is_timed]))
        for step in pending:
            if step.is_timed:
                run(step)

    lines = [f"device: {device}", *(summary_line(*entry) for entry in sorted(records.items()))]
    (results / "summary.txt").write_text("\n".join(lines) + "\n")
    (results / "gpu-measurements.md").write_text(tables_of(records, device))
    verdicts = [verdict(step) for step in wanted]
    if "left" in verdicts:
        print(f"{verdicts.count('left')} steps are left; run the same command again")
    return 1 if any(text.startswith("FAILED") for text in verdicts) else 3 if "left" in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
