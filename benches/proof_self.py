"""Proves commits of Yoke itself, each against its first parent: proof_self.py YOKE CLONE COMMIT...

The whole suite takes a quarter of an hour, so a commit gets the unit tests, and the modules of the other
tests that it edits. Their programs must be installed, as by `.ci/run install`. Mutants are off.
"""

import sys
from pathlib import Path

from proof_history import VERDICTS, Project
from proof_support import git, prove


def test_command(clone: Path, commit: str) -> str:
    modules: dict[str, list[str]] = {}
    for path in git(clone, "diff", "--name-only", "--diff-filter=d", f"{commit}^", commit, "--", "tests").split():
        _, program, *inside = path.split("/")
        edited = modules.setdefault(program, [])
        if len(inside) == 1 and inside[0].endswith(".rs") and inside[0] not in ("main.rs", "support.rs"):
            edited.append(inside[0].removesuffix(".rs") + "::")
    steps = ["cargo test --lib --bins"]
    for program, edited in modules.items():
        only = f" -- --include-ignored {' '.join(edited)}" if edited else ""
        steps.append(f"cargo test --test {program}{only}")
    return " && ".join(steps)


def main() -> None:
    yoke, clone, *commits = sys.argv[1:]
    project = Project(str(Path(yoke).resolve()), Path(clone), "rust", "")
    for commit in commits:
        project.test_command = test_command(project.clone, commit)
        print(git(project.clone, "log", "-1", "--format=%h %s", commit))
        print(f"    {project.test_command}", flush=True)
        project.bind(commit, mutation_seconds=0)
        ran, findings = prove(project.clone, project.yoke, "--base", "HEAD", "--head", commit)
        project.record(VERDICTS[ran.code], ran, findings)
    print("total:", dict(project.verdicts), dict(project.states))


if __name__ == "__main__":
    main()
