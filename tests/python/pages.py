"""Reads what a page of the manual shows into steps, and takes them in a folder. test_docs.py has the rules."""

import re
import shlex
import subprocess
from dataclasses import dataclass

from markdown_it import MarkdownIt

PROGRAMS = "equipde|mpirun|mpiexec|make|cmake|ctest|pip|python3?|bash|sudo|apt-get|git|tar|cd"
COMMAND = re.compile(rf"(\w+=\S+ )*(({PROGRAMS})|[\w.-]+(/[\w.-]+)+)( (?!=)|$)")
FILE_NAME = re.compile(r"(?:#|//) ([\w-]+\.\w+)\n")


@dataclass
class Step:
    line: int
    kind: str  # "command", "file", or a fenced block's language.
    text: str
    name: str = ""  # Of a file.

    @property
    def words(self):
        return shlex.split(self.text, comments=True)

    def __str__(self):
        return f"line {self.line}: {self.name or self.text.splitlines()[0]}"

    def take(self, folder, environment):
        """Saves a file, or runs a command and returns what it prints."""
        if self.kind == "file":
            return (folder / self.name).write_text(self.text)
        return run(["bash", "-o", "pipefail", "-c", self.text], cwd=folder, env=environment)


def run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def steps_of(page):
    steps = []
    for block in MarkdownIt().parse(page.read_text()):
        if block.type not in ("fence", "code_block"):
            continue
        line, language, text = block.map[0] + 1, block.info.strip(), block.content
        if language in ("", "sh", "bash", "console"):
            commands = (row.strip().removeprefix("$ ") for row in text.replace("\\\n", "").splitlines())
            steps += [Step(line, "command", command) for command in commands if COMMAND.match(command)]
        elif named := FILE_NAME.match(text):
            steps.append(Step(line, "file", text, named[1]))
        elif language == "toml" and "[grid]" in text and "[time]" in text:
            steps.append(Step(line, "file", text, "case.toml"))
        elif language != "text":
            steps.append(Step(line, language, text))
    return steps
