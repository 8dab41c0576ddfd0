"""Plants credentials and decoys in a temporary folder, and scores scanners on them by line."""

import argparse
import importlib
import random
import tempfile
from pathlib import Path

from parts import Planted
from scanners import flagged, run


def score(scanner: str, root: Path, planted: list[Planted], show: bool) -> None:
    lines = flagged(scanner, root, run(scanner, root).output)
    owners = {(item.path, line): item for item in planted for line in item.lines}
    hit = {owners[line] for line in lines if line in owners}
    stray = [Planted(path, range(line, line + 1), False, "other line") for path, line in lines - owners.keys()]
    missed = [item for item in planted if item.secret and item not in hit]
    alarms = [item for item in planted if not item.secret and item in hit] + stray
    found = sum(item.secret for item in hit)
    recall, precision = found / (found + len(missed)), found / max(found + len(alarms), 1)
    f1 = 2 * found / (2 * found + len(missed) + len(alarms))
    print(f"| {scanner} | {found} | {len(missed)} | {len(alarms)} | {recall:.3f} | {precision:.3f} | {f1:.3f} |")
    for item in sorted(missed + alarms, key=lambda item: (item.secret, item.kind)) if show else []:
        data = (root / item.path).read_bytes()
        text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8").split("\n")
        shown = "\n".join(text[line - 1] for line in item.lines)
        print("missed" if item.secret else "alarm", f"({item.kind}):", repr(shown[:160]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["first", "second", "applications", "unseen"])
    parser.add_argument("scanners", nargs="+", choices=["yoke", "kingfisher"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each mistake")
    arguments = parser.parse_args()
    random.seed(arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        planted: list[Planted] = importlib.import_module(f"{arguments.set}_set").plant(Path(folder))
        secrets = sum(item.secret for item in planted)
        print(f"{secrets} credentials and {len(planted) - secrets} decoys\n")
        print("| Scanner | Found | Missed | False alarms | Recall | Precision | F1 |\n|---|--:|--:|--:|--:|--:|--:|")
        for scanner in arguments.scanners:
            score(scanner, Path(folder), planted, arguments.show)


if __name__ == "__main__":
    main()
