"""Runs what README.md and docs/ show. These are the rules for whoever writes a page.

Each page starts in a new folder that holds `examples/`, with `equipde` on the path, and goes from top to bottom.

- In an indented or shell block, each line that calls `equipde`, directly or under `mpirun`, must succeed.
- Other commands build, install or measure, and are not run here, though a `make` target must exist.
  test_install.py builds the programs of docs/library.md, and test_wheel.py tries pip.
- Python blocks run in one namespace. TOML must parse.
- A fenced block whose first line is a comment that names a file is saved as that file. A whole case without a
  name is saved as `case.toml`.
- A step may read a file of `STOCK` without making it, and a command may write over earlier output.
- From the first step that matches `SLOW`, the page is left to `make test-full`.
- Steps that match `NOT_RUN` are not run.

pytest's report lists every step that was not run, with the reason.
"""

import os
import re
import shutil
import tomllib
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest
from pages import run, steps_of

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    str(page.relative_to(ROOT)): steps_of(page)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}

STOCK = {
    "field.npy": lambda path: np.save(path, np.random.default_rng(0).random((32, 40))),
    "model.h5": lambda path: shutil.copy(ROOT / "models/builtin/learned.h5", path),
    "case.toml": lambda path: shutil.copy(ROOT / "examples/plate.toml", path),
    "run.h5": lambda path: run(["equipde", "solve", ROOT / "examples/plate.toml", "-o", path]),
}

SLOW = r"equipde[ .]pinn|(--model |model=\")(se2|r2)-cnn|#.*\b(slow|minutes?)\b"

NOT_RUN = {
    r"--preset paper|preset=\"paper|#.*\b(hours?|days?)\b": "it takes hours",
    r"--device cuda|\"cuda\"|\.cuda\(\)": "it needs a GPU",
    r"--host|-H ": "it needs other machines",
    r"equipde \w+ .*\b[A-Z]{2,}\.(h5|toml)": "it has placeholders",
    r"#.*\bnot run\b": "its comment says so",
}


def reason_not_to_run(step):
    if step.kind in ("file", "toml"):
        return None
    if step.kind not in ("command", "python"):
        return f"it is a fragment of {step.kind}"
    if step.kind == "command" and not re.match(r"(\w+=\S+ )*(mpi\w+ .* )?(build/bin/)?equipde ", step.text):
        return "it builds, installs or measures"
    return next((reason for pattern, reason in NOT_RUN.items() if re.search(pattern, step.text)), None)


def runnable(page):
    return [step for step in PAGES[page] if not reason_not_to_run(step)]


def is_slow(step):
    return step.kind in ("command", "python") and re.search(SLOW, step.text)


def prepare_files(step):
    words = (
        step.words if step.kind == "command" else re.findall(r'(?:open_\w+|File|load)\("(.*?)"', step.text)
    )
    for before, word in zip(["", *words], words, strict=False):
        if before in ("-o", "--output"):
            if "--resume" not in words and os.path.lexists(word):
                shutil.rmtree(word) if os.path.isdir(word) else os.remove(word)
        elif word in STOCK and not os.path.exists(word):
            STOCK[word](word)


def follow(page, steps):
    namespace = {"__name__": "__main__"}
    for step in steps:
        print(f"{page}, {step}")
        prepare_files(step)
        if step.kind == "toml":
            tomllib.loads(step.text)
        elif step.kind == "python":
            exec(compile("\n" * step.line + step.text, ROOT / page, "exec"), namespace)
        else:
            step.take(Path.cwd(), os.environ)


@pytest.fixture
def new_folder(program, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(program.parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    for name in "ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe":
        monkeypatch.setenv(f"OMPI_{name}", "1")


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_page(page, new_folder):
    steps = runnable(page)
    quick = list(takewhile(lambda step: not is_slow(step), steps))
    follow(page, quick)
    if quick != steps:
        pytest.skip(f"{page} is left to make test-full from {steps[len(quick)]}")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(map(is_slow, runnable(page)))])
def test_slow_page(page, new_folder):
    follow(page, runnable(page))


@pytest.mark.parametrize(
    ("page", "step"), [(page, step) for page in PAGES for step in PAGES[page] if reason_not_to_run(step)]
)
def test_step_that_is_not_run(page, step):
    if step.kind == "command" and (make := re.match(r"make ([\w-]+)(?![\w=-])", step.text)):
        assert f"\n{make[1]}:" in (ROOT / "Makefile").read_text()
    pytest.skip(f"{page}, {step}: {reason_not_to_run(step)}")
