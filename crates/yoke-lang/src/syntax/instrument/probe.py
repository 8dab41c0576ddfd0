"""What the probes of one Python file call. `probes.rs` gives the format."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

# Taken now, since a test may replace them.
OPEN, WRITE, CLOSE, ENVIRON, FRAME = os.open, os.write, os.close, os.environ, sys._getframe
APPEND = os.O_WRONLY | os.O_APPEND


def running_test() -> str:
    if "PYTEST_CURRENT_TEST" in ENVIRON:
        file, _, name = ENVIRON["PYTEST_CURRENT_TEST"].rpartition(" (")[0].partition("::")
        return file + "\t" + name
    frame: Any = FRAME()
    while frame is not None:
        if frame.f_code.co_name == "run" and frame.f_globals.get("__name__") == "unittest.case":
            case = frame.f_locals["self"]
            kind = type(case)
            return f"{kind.__module__.replace('.', '/')}.py\t{kind.__name__}::{case._testMethodName}"
        frame = frame.f_back
    return "\t"


def start(hits: str) -> Callable[[int, int], None]:
    counts: dict[int, int] = {}
    last: dict[int, str] = {}

    def hit(number: int, limit: int) -> None:
        count = counts.get(number, 0)
        if count > limit:
            return
        counts[number] = count + 1
        test = running_test() if count < limit else "\t"
        if last.get(number) != test:
            last[number] = test
            file = OPEN(hits, APPEND)
            WRITE(file, f"{number}\t{test}\n".encode("utf-8", "replace"))
            CLOSE(file)

    return hit
