"""Runs clang-tidy once on each given source, with the flags of a configured build.

The build compiles some sources several times, for different sanitizers, and CUDA sources with nvcc's flags.
So this writes its own compilation database, in which CUDA is read as C++ under the tests' host emulation.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLAIN = ["c++", "-std=c++20", f"-I{ROOT}"]
EMULATED = [*PLAIN, f"-I{ROOT}/tests/support/emulated_include", "-include", "cuda_runtime.h", "-xc++"]
PRECOMPILED_HEADER = re.compile(r"-Winvalid-pch -include \S+")  # In a format that clang cannot read.


def compile_commands(build: Path, sources: list[Path]) -> list[dict[str, object]]:
    built = {
        Path(entry["file"]).resolve(): entry
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    has_cuda = any(source.suffix == ".cu" for source in built)
    commands: list[dict[str, object]] = []
    for source in sources:
        flags = PLAIN if source.suffix == ".cpp" else EMULATED
        if source.suffix == ".cpp" and source in built:
            command = PRECOMPILED_HEADER.sub("", built[source]["command"])
            commands.append({**built[source], "command": command})
        elif source.suffix == ".cpp" and not has_cuda:
            print(f"skipping {source.relative_to(ROOT)}, which is not built without nvcc")
        else:
            commands.append(
                {"directory": str(ROOT), "file": str(source), "arguments": [*flags, "-c", str(source)]}
            )
    return commands


def is_clean(database: str, source: str) -> bool:
    command = ["clang-tidy-22", "--quiet", "-p", database, source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    commands = compile_commands(arguments.build, [source.resolve() for source in arguments.sources])
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(arguments.jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(commands))
        results = list(pool.map(lambda command: is_clean(database, str(command["file"])), commands))
    print(f"clang-tidy: {sum(results)} of {len(results)} sources are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
