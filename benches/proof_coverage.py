"""Compares the lines that Yoke saw run with those of a coverage tool."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

# Whether each line ran, by file.
Coverage = dict[str, dict[int, bool]]


def read(text: str) -> Coverage:
    """LCOV, or Go's profile."""
    coverage: Coverage = {}
    lines: dict[int, bool] = {}
    for record in text.splitlines():
        if record.startswith("SF:"):
            lines = coverage.setdefault(record[3:], {})
        elif found := re.match(r"DA:(\d+),(\d+)", record):
            lines[int(found[1])] = found[2] != "0"
        elif found := re.fullmatch(r"(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)", record):
            lines = coverage.setdefault(found[1], {})
            for line in range(int(found[2]), int(found[3]) + 1):
                # A block's first line holds the `if` or the `case` of the block before it.
                lines.setdefault(line, found[4] != "0")
    return coverage


def compare(clone: Path, file: dict[str, Any], coverage: Coverage, tally: Counter[str]) -> None:
    """Counts each line of `file`, which is from Yoke's evidence, and prints those that do not agree."""
    path = file["path"]
    if "reason" in file:
        tally["unknown files"] += 1
        print(f"    reach unknown: {path}: {file['reason']}")
        return
    theirs = next((lines for name, lines in coverage.items() if f"/{name}".endswith(f"/{path}")), {})
    text = (clone / path).read_text().splitlines()
    for line in sorted(file["run"] + file["not_run"]):
        ran = line in file["run"]
        if line not in theirs:
            result = "not listed by the tool"
        else:
            result = "agree" if theirs[line] == ran else "differ"
        tally[result] += 1
        tally["not run"] += not ran
        if result != "agree":
            print(f"    {result}: {path}:{line}, run: {ran}: {text[line - 1].strip()}")
