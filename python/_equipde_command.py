"""The wheel's `equipde` command. It lies outside the package so that starting it imports none of that."""

import os
import signal
import sys
from importlib.util import find_spec


def main() -> None:
    """Becomes the compiled program, which is told where pip put LibTorch."""
    torch = find_spec("torch")
    if torch and torch.origin:
        folders = [os.path.join(os.path.dirname(torch.origin), "lib"), os.environ.get("LD_LIBRARY_PATH")]
        os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "equipde", "bin", "equipde")
    os.execv(program, [program, *sys.argv[1:]])
