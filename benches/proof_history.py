"""Proves the last commits of a project that touch its code, each against its first parent.

A blocked commit is proven again with the declarations that its findings ask for, since its author could
not have written them. A commit is passed over if its own tests fail here. The clone must have its test
dependencies installed, and ends on a detached commit.
"""

import argparse
import json
import re
import statistics
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import proof_coverage
from proof_support import Ran, git, must, prove, run

VERDICTS = ["passed", "blocked", "could not run"]


@dataclass
class Project:
    yoke: str
    clone: Path
    language: str
    test_command: str
    verdicts: Counter[str] = field(default_factory=Counter)
    states: Counter[str] = field(default_factory=Counter)
    reach: Counter[str] = field(default_factory=Counter)
    costs: list[float] = field(default_factory=list)

    def check_out(self, commit: str) -> None:
        git(self.clone, "checkout", "-q", "--force", "--detach", commit)

    def bind(self, commit: str, mutation_seconds: int | None) -> None:
        """The settings go on a child of the parent, so that the commit itself stays as it was published."""
        self.check_out(f"{commit}^")
        settings: dict[str, Any] = {"stacks": {".": {"language": self.language, "test-command": self.test_command}}}
        if mutation_seconds is not None:
            settings["mutation-seconds"] = mutation_seconds
        (self.clone / ".yoke").mkdir(exist_ok=True)
        (self.clone / ".yoke/gate.yaml").write_text(json.dumps({"tdd": settings}))
        git(self.clone, "add", "--force", ".yoke")
        git(self.clone, "commit", "-q", "--no-verify", "-m", "Bind the stack")

    def evidence(self, commit: str, mutation_seconds: int) -> tuple[dict[str, Any], Ran]:
        self.bind(commit, mutation_seconds)
        ran = must(self.clone, self.yoke, "prove", "--base", "HEAD", "--head", commit)
        tests = json.loads((self.clone / ".git/yoke/evidence/evidence.json").read_text()).get("tests")
        return (tests["stacks"][0].get("lines", {}) if tests else {}), ran

    def judge(self, commit: str) -> None:
        self.bind(commit, None)
        ran, findings = prove(self.clone, self.yoke, "--base", "HEAD", "--head", commit)
        verdict = VERDICTS[ran.code]
        if body := declarations(findings):
            (self.clone / ".git/body").write_text(body)
            self.bind(commit, 0)
            again, _ = prove(self.clone, self.yoke, "--base", "HEAD", "--head", commit, "--body", ".git/body")
            verdict = "blocked until declared" if again.code == 0 else verdict
        self.record(verdict, ran, findings)

    def record(self, verdict: str, ran: Ran, findings: list[dict[str, Any]]) -> None:
        self.verdicts[verdict] += 1
        states: Counter[str] = Counter()
        for span in json.loads(ran.output).get("lines", []) if ran.output else []:
            states[span["state"]] += span["end"] - span["start"] + 1
        self.states += states
        print(f"    {verdict} in {ran.wall:.1f} s: {dict(states)}")
        for finding in findings:
            place = f"{finding.get('path')}:{finding.get('line')}"
            print(f"    {finding['severity']} {finding['rule']} {place}: {finding['message']}")
            for line in (finding.get("detail") or "").splitlines()[:12]:
                print(f"        {line}")
        if ran.code == 2:
            print(ran.errors)

    def measure(self, commit: str, plain: Ran, coverage_command: str) -> None:
        lines, ran = self.evidence(commit, 0)
        self.costs.append(ran.cpu / plain.cpu)
        print(f"    without mutants {ran.cpu:.2f} s, a plain run {plain.cpu:.2f} s")
        if coverage_command and lines:
            self.check_out(commit)
            must(self.clone, "sh", "-c", coverage_command)
            coverage = proof_coverage.read((self.clone / ".git/coverage").read_text())
            (self.clone / ".git/coverage").unlink()
            for file in lines["head"]:
                proof_coverage.compare(self.clone, file, coverage, self.reach)

    def time_mutants(self, commit: str) -> None:
        _, without = self.evidence(commit, 0)
        lines, ran = self.evidence(commit, 3600)
        outcomes = Counter(mutant["outcome"] for mutant in lines.get("mutants", []))
        print(f"    {outcomes.total()} mutants add {ran.cpu - without.cpu:.1f} s to {without.cpu:.1f} s: {dict(outcomes)}")


def declarations(findings: list[dict[str, Any]]) -> str:
    errors = "\n".join(finding["message"] for finding in findings if finding["severity"] == "error")
    return "\n".join(sorted(set(re.findall(r"`(Changes-Tests: .* REASON)`", errors))))


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yoke", type=Path)
    parser.add_argument("clone", type=Path)
    parser.add_argument("tip", help="the newest commit to look at")
    parser.add_argument("language")
    parser.add_argument("test_command")
    parser.add_argument("pathspec", nargs="+", help="what counts as code")
    parser.add_argument("--count", type=int, default=15)
    parser.add_argument("--verdicts", action="store_true", help="judge each commit with the default settings")
    parser.add_argument("--cost", action="store_true", help="the CPU time without mutants, over a plain run's")
    parser.add_argument("--coverage", help="with --cost, a command that writes LCOV or a Go profile to .git/coverage")
    parser.add_argument("--mutants", action="store_true", help="the CPU time that all mutants add")
    return parser.parse_args()


def main() -> None:
    asked = options()
    project = Project(str(asked.yoke.resolve()), asked.clone, asked.language, asked.test_command)
    # Twice as many as are wanted, since some are passed over.
    listed = git(asked.clone, "rev-list", "--first-parent", f"-{asked.count * 2}", asked.tip, "--", *asked.pathspec)
    left = asked.count
    for commit in listed.split():
        if left == 0:
            break
        print(git(asked.clone, "log", "-1", "--format=%h %s", commit), flush=True)
        project.check_out(commit)
        plain = run(asked.clone, "sh", "-c", asked.test_command)
        if plain.code != 0:
            print("    passed over: its own tests fail here")
            continue
        left -= 1
        if asked.cost:
            project.measure(commit, plain, asked.coverage)
        if asked.verdicts:
            project.judge(commit)
        if asked.mutants:
            project.time_mutants(commit)
    print("total:", dict(project.verdicts), dict(project.states), dict(project.reach))
    if project.costs:
        print(f"cost: median {statistics.median(project.costs):.2f}")


if __name__ == "__main__":
    main()
