"""What all parts of the benchmark share: their options, their timing and their tables."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Timed = Callable[[], float]
"""Does a job, and returns the seconds that count."""


@dataclass(frozen=True)
class Options:
    build: Path
    threads: int
    rounds: int
    words: Sequence[str]

    def selects(self, *description: object) -> bool:
        return all(word in " ".join(map(str, description)) for word in self.words)


def timed(job: Callable[[], object]) -> Timed:
    def seconds() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return seconds


def in_turns(options: Options, *contestants: Timed) -> list[float]:
    """Each one's median seconds. They take turns, so that a busy host slows all alike."""
    rounds = [[seconds() for seconds in contestants] for _ in range(options.rounds)]
    return [float(median) for median in np.median(rounds, axis=0)]


def print_row(*cells: object) -> None:
    texts = (f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")
