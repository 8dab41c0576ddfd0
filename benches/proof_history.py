"""Proves the last commits of a project that touch its code, each against its first parent.

A blocked commit is proven again with the declarations that its findings ask for, since its author could
not have written them. The cost is the proof's CPU time over that of a plain run of the commit's tests.
The clone must have its test dependencies installed, and ends on a detached commit.
"""

import argparse
import json
import re
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

from proof_support import git, must, prove, run

STATES: Counter[str] = Counter()


def declarations(findings: list[dict[str, Any]]) -> str:
    errors = "\n".join(finding["message"] for finding in findings if finding["severity"] == "error")
    return "\n".join(sorted(set(re.findall(r"`(Changes-Tests: .* REASON)`", errors))))


def judge(clone: Path, yoke: str, commit: str) -> tuple[str, float]:
    """The verdict, and the CPU time of the first proof."""
    ran, findings = prove(clone, yoke, "--base", "HEAD", "--head", commit)
    verdict = ["passed", "blocked", "could not run"][ran.code]
    if body := declarations(findings):
        (clone / ".git/body").write_text(body)
        again, _ = prove(clone, yoke, "--base", "HEAD", "--head", commit, "--body", ".git/body")
        verdict = "blocked until declared" if again.code == 0 else verdict
    print(f"{verdict}: {git(clone, 'log', '-1', '--format=%h %s', commit)} ({ran.cpu:.1f} s)")
    for span in json.loads(ran.output).get("lines", []) if ran.code != 2 else []:
        STATES[span["state"]] += span["end"] - span["start"] + 1
    for finding in findings:
        print(f"    {finding['severity']} {finding['rule']}: {finding['message']}")
    print(ran.output + ran.errors if ran.code == 2 else "", end="", flush=True)
    return verdict, ran.cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yoke", type=Path)
    parser.add_argument("clone", type=Path)
    parser.add_argument("tip", help="the newest commit to look at")
    parser.add_argument("pathspec", nargs="+", help="what counts as code")
    parser.add_argument("--test-command")
    parser.add_argument("--count", type=int, default=25)
    options = parser.parse_args()
    yoke, clone = str(options.yoke.resolve()), options.clone
    flags = ["--test-command", options.test_command] if options.test_command else []
    listed = git(clone, "rev-list", "--first-parent", f"-{options.count}", options.tip, "--", *options.pathspec)
    verdicts: Counter[str] = Counter()
    costs: list[float] = []
    for commit in listed.split():
        # The stack goes on a child of the parent, so that the commit itself stays as it was published.
        git(clone, "checkout", "-q", "--detach", f"{commit}^")
        must(clone, yoke, "tdd", "init", "--yes", *flags)
        git(clone, "add", "--force", ".forgeplan")
        git(clone, "commit", "-q", "--no-verify", "-m", "Bind the stack")
        command = json.loads((clone / ".forgeplan/tdd/stack.json").read_text())["test_command"]
        verdict, cpu = judge(clone, yoke, commit)
        verdicts[verdict] += 1
        git(clone, "checkout", "-q", "--detach", commit)
        costs.append(cpu / run(clone, "sh", "-c", command).cpu)
    print(dict(verdicts), dict(STATES))
    print(f"cost: median {statistics.median(costs):.2f}, of", *(f"{cost:.2f}" for cost in sorted(costs)))


if __name__ == "__main__":
    main()
