"""What every call into the library shares."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Literal, TypeAlias, TypeVar

from equipde import _core

Device: TypeAlias = Literal["auto", "cpu", "cuda"]
Progress: TypeAlias = Callable[[float], object]
Member = TypeVar("Member", bound=Enum)

MAX_THREADS = 1024

_turn = threading.RLock()  # HDF5 is not safe to call from two threads at once.

# OpenMP's threads do not survive a fork, and a child would wait for them for ever.
os.register_at_fork(before=_core.end_threads)


def choice(choices: type[Member], name: str) -> Member:
    if name not in choices.__members__:
        raise _core.InputError(
            f"{choices.__name__.lower()}: {name!r} is none of {', '.join(choices.__members__)}"
        )
    return choices[name]


@contextmanager
def job(device: Device, threads: int | None, progress: Progress | None = None) -> Iterator[_core.Job]:
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise _core.InputError(f"threads: {threads} is out of range; use 1 to {MAX_THREADS}")
    try:
        with _turn:
            yield _core.Job(choice(_core.Device, device), threads or 0, progress)
    except _core.InputError as error:
        # The user never saw the lines of a dict's TOML, and an array lies in no folder.
        error.args = (re.sub(r"(?<=<dict>):\d+|(?<=: )[^:]*/(?=<array )", "", str(error)),)
        raise
