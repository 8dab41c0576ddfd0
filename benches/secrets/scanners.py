"""Runs Yoke and its peers offline, and measures them."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    peak_mib: float
    output: str


def command(scanner: str, folder: Path) -> list[str]:
    """The programs are `$YOKE`, `$KINGFISHER` and `$RG`, else those on the PATH."""
    # Without these flags, Kingfisher would send what it finds to the vendors.
    offline = ["--no-validate", "--no-update-check", "--no-dedup", "--git-history", "none"]
    arguments = {
        "yoke": ["secrets", "--no-ignore", "--format", "json"],
        "kingfisher": ["scan", *offline, "-q", "-f", "json"],
        "rg": ["-uuu", "-a", "-c", "-F", "zq_no_such_literal"],
    }
    return [os.environ.get(scanner.upper(), scanner), *arguments[scanner], str(folder)]


def run(scanner: str, folder: Path) -> Run:
    # A child's peak memory starts at its parent's, so GNU time, which is small, starts the scanner.
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as peak:
        timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name, *command(scanner, folder)]
        environment = {name: os.environ[name] for name in ("PATH", "HOME")}
        child = subprocess.Popen(timed, stdout=output, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        # Yoke and ripgrep exit with 1, and Kingfisher with 200, to say what they found.
        if os.waitstatus_to_exitcode(status) not in (0, 1, 200):
            raise SystemExit(f"{scanner} failed on {folder}")
        output.seek(0)
        return Run(usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024, output.read())


def flagged(scanner: str, folder: Path, output: str) -> set[tuple[str, int]]:
    """Each path and line that a report names."""
    report, _ = json.JSONDecoder().raw_decode(output or '{"findings": []}')
    findings = report["findings"]
    if scanner == "kingfisher":
        findings = [finding["finding"] for finding in findings]
    findings = findings + [place for finding in findings for place in finding.get("also", [])]
    return {(found["path"].removeprefix(f"{folder}/"), found["line"]) for found in findings if "line" in found}
