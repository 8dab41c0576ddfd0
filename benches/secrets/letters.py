"""Prints crates/yoke-secrets/src/detect/letters.txt: how surprising each letter is after the two before it.

Usage: letters.py FOLDER... (source code and prose in English; the table in use came from
CPython 3.11's standard library and Perl 5.36's modules).
"""

import math
import re
import string
import sys
from collections import Counter
from pathlib import Path

EDGE = "_"
LETTERS = string.ascii_lowercase + EDGE
MOST_BITS = 12.0


def vocabulary(folders: list[str]) -> Counter[str]:
    """How many files hold each word. Identifiers are split into their words."""
    words: Counter[str] = Counter()
    for folder in folders:
        for path in sorted(Path(folder).rglob("*")):
            if path.suffix in {".py", ".pm", ".pod"} and path.is_file():
                found = re.findall(r"[A-Z]?[a-z]{2,}", path.read_text(errors="replace"))
                words.update({word.lower() for word in found})
    return words


def main() -> None:
    grams: dict[str, float] = {}
    for word, files in vocabulary(sys.argv[1:]).items():
        if files < 2:
            continue
        padded = EDGE * 2 + word + EDGE
        for at in range(len(word) + 1):
            a, b, c = padded[at], padded[at + 1], padded[at + 2]
            for key in (a + b + c, a + b + "*", "*" + b + c, "*" + b + "*"):
                # The root keeps the commonest words from drowning the rest.
                grams[key] = grams.get(key, 0) + math.sqrt(files)
    for a in LETTERS:
        for b in LETTERS:
            row = ""
            for c in LETTERS:
                pair = (grams.get("*" + b + c, 0) + 1) / (grams.get("*" + b + "*", 0) + len(LETTERS))
                chance = (grams.get(a + b + c, 0) + 30 * pair) / (grams.get(a + b + "*", 0) + 30)
                row += chr(ord("a") + round(2 * min(-math.log2(chance), MOST_BITS)))
            print(row)


if __name__ == "__main__":
    main()
