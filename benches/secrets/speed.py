"""Measures CPU time and peak memory: on the real code that fetch.sh unpacked, and as the input grows."""

import argparse
import tempfile
from pathlib import Path

from parts import checksummed, noise
from scanners import flagged, run

SCANNERS = ["rg", "yoke", "kingfisher"]


def compare(folder: Path, scanners: list[str], rounds: int) -> None:
    """The scanners take turns, so that each meets the same load. The best run of each counts."""
    runs = [[run(scanner, folder) for scanner in scanners] for _ in range(rounds)]
    for scanner, own in zip(scanners, zip(*runs, strict=True), strict=True):
        best = min(own, key=lambda one: one.cpu_seconds)
        lines = 0 if scanner == "rg" else len(flagged(scanner, folder, best.output))
        print(f"| {folder.name} | {scanner} | {best.cpu_seconds:.4f} | {best.peak_mib:.0f} | {lines} |", flush=True)


def scale(data: Path) -> None:
    """Each input is one file that ends in a token, at 10 MB and at 100 MB."""
    code = (data / "corpus/typescript@5.7.2/lib/typescript.js").read_text()[:1_000_000]
    units = {
        "code": code,
        "one line of code": code.replace("\n", " "),
        "one line of `password=`": "password=",
        "one line of spaces and `=`": "secret" + " " * 5000 + "=" + " " * 5000,
        "one line of base64": noise(750_000),
        "one line of `%41`": "%41",
        "one line of key headers": "-----BEGIN PRIVATE KEY-----",
    }
    for name, unit in units.items():
        for size in (10, 100):
            with tempfile.TemporaryDirectory() as root:
                folder = Path(root, f"{name}, {size} MB")
                folder.mkdir()
                (folder / "input").write_text(unit * (size * 10**6 // len(unit)) + " " + checksummed("ghp_"))
                compare(folder, ["yoke"], 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder given to fetch.sh")
    parser.add_argument("inputs", nargs="+", choices=["corpus", "untuned", "generated", "five", "scaling"])
    parser.add_argument("--scanners", nargs="+", choices=SCANNERS, default=SCANNERS)
    arguments = parser.parse_args()
    print("| Input | Scanner | CPU s | Peak MiB | Lines flagged |\n|---|---|--:|--:|--:|")
    for name in arguments.inputs:
        if name == "scaling":
            scale(arguments.data)
        else:
            compare(arguments.data.resolve() / name, arguments.scanners, 10 if name == "five" else 3)


if __name__ == "__main__":
    main()
