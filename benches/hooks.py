#!/usr/bin/env python3
"""Times the write and stop hooks beside `git status`, in a work tree of 20,000 files with 20 edited.

Usage: benches/hooks.py YOKE
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from check import BRANCH, CHANGED, ROUNDS, build, run, source


def main() -> None:
    yoke = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build(folder, 10)
        run(["git", "checkout", "-qf", BRANCH], folder)
        # Git reads again every file that is as new as its index.
        time.sleep(1)
        run(["git", "status"], folder)
        for number in range(CHANGED):
            path, text = source(number, changed=True)
            (folder / path).write_text(text + "LIMIT = 1\n")
        path, text = source(0)
        common = {"session_id": "1", "cwd": name}
        edit = {"tool_name": "Write", "tool_input": {"file_path": str(folder / path), "content": text}}
        commands = {
            "git status": (["git", "status", "--porcelain"], ""),
            "write": ([yoke, "hook", "claude"], json.dumps({**common, **edit, "hook_event_name": "PreToolUse"})),
            "stop": ([yoke, "hook", "claude"], json.dumps({**common, "hook_event_name": "Stop"})),
        }
        times: dict[str, list[float]] = {label: [] for label in commands}
        for _ in range(ROUNDS):
            for label, (command, given) in commands.items():
                start = time.perf_counter()
                done = run(command, folder, given)
                times[label].append(time.perf_counter() - start)
                if given and "could not" in done.stdout + done.stderr:
                    sys.exit(done.stdout + done.stderr)
        for label, seconds in times.items():
            print(f"| {label} | {statistics.median(seconds) * 1000:.0f} ms |")


if __name__ == "__main__":
    main()
