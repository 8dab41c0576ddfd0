#!/usr/bin/env python3
"""Times the plan commands on 1,000 and 10,000 stories, Herder plans and Cloverleaf tasks.

Usage: benches/plans.py YOKE [ITEMS ...]. Needs GNU time.
"""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from check import File, item, milliseconds, run

ROUNDS = 5
# Items stand in layers of this many, so the graph gets deeper as it grows.
WIDTH = 20
TEMPLATE = Path(__file__).parent.parent / "templates/herder-plan.md"


def needs(number: int) -> list[int]:
    """The item above it in the layer before, and that item's neighbour."""
    return [other for other in (number - WIDTH - 1, number - WIDTH) if other >= 1]


def writes(number: int) -> list[str]:
    """A file of its own, and one that it shares with one item of every layer."""
    return [f"src/step{number}.py", f"src/shared{number % WIDTH}.py"]


def stories(count: int) -> Iterator[File]:
    def story(number: int) -> str:
        return (
            f"- id: STORY-{number}\n  title: Add step {number}\n  priority: {number}\n  acceptance:\n"
            f"    - A test shows that step {number} runs\n    - Step {number} prints its name\n  passes: false\n"
            f"  needs: [{', '.join(f'STORY-{other}' for other in needs(number))}]\n"
            f"  writes: [{', '.join(writes(number))}]\n"
        )

    yield ".yoke/prd.yaml", "".join(story(number) for number in range(1, count + 1))


def plans(count: int) -> Iterator[File]:
    """Each is the template, with its own number, files and dependencies."""
    example = TEMPLATE.read_text(encoding="utf-8")
    index = ["| Plan | Title | Priority | Effort | Depends on | Status |\n", "| --- " * 6 + "|\n"]
    for number in range(1, count + 1):
        name, others = f"{number:03}-step.md", [f"{other:03}" for other in needs(number)]
        listed, (own, shared) = ", ".join(others) or "none", writes(number)
        text = example.replace("Plan 001", f"Plan {number:03}").replace("on**: none", f"on**: {listed}")
        text = text.replace("src/coupon.ts", own).replace("src/coupon.test.ts", shared)
        if others:
            rows = "".join(f"\n| {other} | Its result. |" for other in others)
            text = text.replace("Dependencies: none.", f"| Plan | Consumes |\n| --- | --- |{rows}")
        index.append(f"| [{number:03}]({name}) | Step {number} | P2 | S | {listed} | TODO |\n")
        yield f"herder-plans/{name}", text
    yield "herder-plans/README.md", "".join(index)


def tasks(count: int) -> Iterator[File]:
    def reference(number: int) -> dict[str, str]:
        return {"project": "DEMO", "id": f"DEMO-{number:05}"}

    yield ".cloverleaf/projects/DEMO.json", '{"key": "DEMO", "name": "Demo"}\n'
    yield item("rfc", 0, "approved", {"problem": "None.", "solution": "This.", "unknowns": [], "out_of_scope": []})
    for number in range(1, count + 1):
        later = [other for other in (number + WIDTH, number + WIDTH + 1) if other <= count]
        links = [("is_blocked_by", other) for other in needs(number)] + [("blocks", other) for other in later]
        fields: dict[str, object] = {
            "context": {"rfc": reference(0)},
            "definition_of_done": ["It is tested"],
            "risk_class": "low",
            "scope": {"files_touched": writes(number)},
            "relationships": [{"type": kind, "target": reference(other)} for kind, other in links],
        }
        yield item("task", number, "pending", fields)


KINDS: list[tuple[str, Callable[[int], Iterator[File]], list[str]]] = [
    ("Stories", stories, ["prd check", "plan graph", "plan ready"]),
    ("Herder plans", plans, ["plan validate", "plan shape", "plan graph", "plan ready"]),
    ("Tasks", tasks, ["state verify", "plan graph", "plan ready"]),
]


def measure(yoke: str, files: Iterator[File], count: int, commands: list[str]) -> list[str]:
    """For each command, its cells in the table. A command that does not pass stops the run."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(["git", "init", "-q"], folder)
        for path, text in files:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        graph = json.loads(run([yoke, "plan", "graph", "--format", "json"], folder).stdout)
        if len(graph["items"]) != count or graph["findings"]:
            sys.exit(f"{len(graph['items'])} of {count} items were read, with {graph['findings'][:3]}")

        def cells(command: list[str]) -> str:
            megabytes = int(run(["time", "-f", "%M", *command], folder).stderr.split()[-1]) / 1024
            cpu = statistics.median(milliseconds(command, folder)[0] for _ in range(ROUNDS))
            return f"{cpu:,.0f} | {megabytes:.0f}"

        return [cells([yoke, *command.split()]) for command in commands]


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    yoke, counts = str(Path(sys.argv[1]).resolve()), [int(count) for count in sys.argv[2:]] or [1000, 10_000]
    print("| Items | Command |" + "".join(f" {count:,}: CPU ms | MB |" for count in counts))
    print("|---|---|" + "--:|--:|" * len(counts))
    for name, files, commands in KINDS:
        columns = [measure(yoke, files(count), count, commands) for count in counts]
        for command, *cells in zip(commands, *columns, strict=True):
            print(f"| {name} | `yoke {command}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
