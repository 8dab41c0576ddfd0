#!/usr/bin/env python3
"""Draws the README's picture from the demo's real output: picture.py YOKE > docs/demo.svg"""

import html
import os
import re
import subprocess
import sys
import tempfile

COLUMNS = 112
STYLES = {
    "1": "font-weight:bold",
    "2": "fill:#8b949e",
    "31": "fill:#ff7b72",
    "32": "fill:#3fb950",
    "33": "fill:#d29922",
}
ESCAPE = re.compile(r"\x1b\[([0-9;]*)m")
WANTED = re.compile(r"^▶|^  I|^Pull request|\[tdd/|--> tax/vat|= [-+] |changed lines|^  tax/")


def demo(yoke: str) -> list[str]:
    """The two pull requests that are judged by their tests, without the finer print."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {"CLICOLOR_FORCE": "1"}
        output = subprocess.check_output([os.path.abspath(yoke), "demo", folder], env=environment, text=True)
    lines = []
    for step in re.split(r"\n(?=[^\n]*▶)", output):
        if re.search(r"pull request [45]:|▶ It merges", step):
            lines += [line for line in step.splitlines() if WANTED.search(ESCAPE.sub("", line))]
    return lines


def spans(line: str) -> str:
    drawn, room = "", COLUMNS
    styles: list[str] = []
    for index, part in enumerate(ESCAPE.split(line)):
        if index % 2:
            styles = [] if part == "0" else styles + [STYLES[code] for code in part.split(";")]
        elif part and room > 0:
            text = part if len(part) <= room else part[: room - 1] + "…"
            room -= len(text)
            drawn += f'<tspan style="{";".join(styles)}">{html.escape(text)}</tspan>'
    return drawn


def main() -> None:
    y, texts = 0, []
    for line in demo(sys.argv[1]):
        y += 26 if "▶" in line else 17
        texts.append(f'<text x="14" y="{y}" xml:space="preserve">{spans(line)}</text>')
    size = f'width="{round(COLUMNS * 7.3) + 28}" height="{y + 16}"'
    font = 'font-family="ui-monospace,Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="12"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font} fill="#e6edf3">')
    print(f'<rect {size} rx="6" fill="#0d1117"/>', *texts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
