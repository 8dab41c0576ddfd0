"""Measures the line proof on the last commits of a project that touch its code.

It gives the proof's CPU time without mutants over that of a plain run, and compares reach with a coverage
tool. With `--mutants`, it gives the CPU time that each mutant adds. The clone must have its test dependencies
installed, and ends on a detached commit.
"""

import argparse
import json
import re
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

from proof_support import git, must, run

# Whether each line ran, by file.
Coverage = dict[str, dict[int, bool]]


def prove(options: argparse.Namespace, commit: str, seconds: int) -> tuple[dict[str, Any], float]:
    """The line evidence and the CPU time. The settings go on a child of the commit's parent."""
    clone = options.clone
    git(clone, "checkout", "-q", "--force", "--detach", f"{commit}^")
    stack = {"language": options.language, "test-command": options.test_command}
    (clone / ".yoke").mkdir(exist_ok=True)
    (clone / ".yoke/gate.yaml").write_text(json.dumps({"tdd": {"mutation-seconds": seconds, "stacks": {".": stack}}}))
    git(clone, "add", "--force", ".yoke")
    git(clone, "commit", "-q", "--no-verify", "-m", "Bind the stack")
    ran = must(clone, str(options.yoke.resolve()), "prove", "--base", "HEAD", "--head", commit)
    evidence = json.loads((clone / ".git/yoke/evidence/evidence.json").read_text())
    return evidence["tests"]["stacks"][0].get("lines", {}), ran.cpu


def read_coverage(text: str) -> Coverage:
    """LCOV, or Go's profile, in which a line belongs to the last block that starts on it or before it."""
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
    path = file["path"]
    if "reason" in file:
        tally["unknown files"] += 1
        print(f"    {path} is unknown: {file['reason']}")
        return
    theirs = next((lines for name, lines in coverage.items() if f"/{name}".endswith(f"/{path}")), {})
    text = (clone / path).read_text().splitlines()
    for line in sorted(file["run"] + file["not_run"]):
        ran = line in file["run"]
        result = "not listed by the tool" if line not in theirs else "agree" if theirs[line] == ran else "differ"
        tally[result] += 1
        tally["not run"] += not ran
        if result != "agree":
            print(f"    {result}: {path}:{line}, run: {ran}: {text[line - 1].strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yoke", type=Path)
    parser.add_argument("clone", type=Path)
    parser.add_argument("tip", help="the newest commit to look at")
    parser.add_argument("pathspec", help="what counts as code")
    parser.add_argument("language")
    parser.add_argument("test_command")
    parser.add_argument("--coverage", help="a command that writes LCOV or a Go profile to .git/coverage")
    parser.add_argument("--mutants", action="store_true")
    parser.add_argument("--count", type=int, default=8)
    options = parser.parse_args()
    clone = options.clone
    tally: Counter[str] = Counter()
    costs: list[float] = []
    for commit in git(clone, "rev-list", "--first-parent", f"-{options.count}", options.tip, "--", options.pathspec).split():
        lines, cpu = prove(options, commit, 0)
        git(clone, "checkout", "-q", "--force", "--detach", commit)
        plain = run(clone, "sh", "-c", options.test_command)
        costs.append(cpu / plain.cpu)
        print(f"{commit[:8]}: {cpu:.1f} s, a plain run {plain.cpu:.1f} s with status {plain.code}", flush=True)
        if options.coverage and lines:
            run(clone, "sh", "-c", options.coverage)
            coverage = read_coverage((clone / ".git/coverage").read_text())
            (clone / ".git/coverage").unlink()
            for file in lines["head"]:
                compare(clone, file, coverage, tally)
        if options.mutants:
            lines, with_mutants = prove(options, commit, 3600)
            mutants = lines.get("mutants", [])
            print(f"    {len(mutants)} mutants add {with_mutants - cpu:.1f} s")
            for mutant in mutants:
                print("       ", *(mutant[key] for key in ("path", "start", "kind", "outcome")), flush=True)
    print(dict(tally))
    print(f"cost: median {statistics.median(costs):.2f}, of", *(f"{cost:.2f}" for cost in sorted(costs)))


if __name__ == "__main__":
    main()
