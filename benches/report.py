#!/usr/bin/env python3
"""Times `yoke report` on the records of 10,000 pull requests, each bounced, passed and merged.

Usage: benches/report.py YOKE
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from check import File, commit, milliseconds, run

PULLS = 10_000


def records() -> Iterator[File]:
    finding = {"id": "1", "rule": "tdd/untested", "severity": "error", "message": "No test runs this."}
    verdict = {"event": "verdict", "branch": "b", "high_security": False}
    verdict |= {"tokens": {"input": 1000, "output": 100, "cached": 0}}
    events: list[dict[str, object]] = [
        {**verdict, "verdict": "bounce", "findings": [finding]},
        {**verdict, "verdict": "pass", "findings": []},
        {"event": "merge", "commit": None, "by": "ada", "approvers": ["ada"], "route": "approved"},
    ]
    for pull in range(1, PULLS + 1):
        common = {"v": 1, "at": "2026-03-01T09:00:00Z", "pr": pull, "fingerprint": "f"}
        yield f".cloverleaf/yoke/PR-{pull}.jsonl", "".join(json.dumps(common | event) + "\n" for event in events)


def main() -> None:
    command = [str(Path(sys.argv[1]).resolve()), "report", "--since", "all", "--ref", "main"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(["git", "init", "-q", "-b", "main"], folder)
        run(["git", "fast-import", "--quiet"], folder, commit("main", None, records()))
        run(["git", "repack", "-adfq"], folder)
        measured = run(["time", "-f", "%M", *command], folder)
        cpu = min(milliseconds(command, folder)[0] for _ in range(5))
        print(f"{measured.stdout}\n{cpu:.0f} ms of CPU, {int(measured.stderr.split()[-1]) / 1024:.0f} MB")


if __name__ == "__main__":
    main()
