#!/usr/bin/env python3
"""Counts how often the reviewer's first prompt holds the code that a later fix had to change.

Usage: benches/council_context.py CLONES YOKE...
CLONES holds a clone of each project of council_regressions.tsv, as OWNER+NAME.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SOURCE = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".rb", ".php")
PASS = json.dumps({"choices": [{"message": {"content": '{"verdict": "pass"}'}}]}).encode()
prompts: list[str] = []


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        prompts.append("\n".join(message["content"] for message in request["messages"]))
        self.send_response_only(200)
        self.send_header("content-length", str(len(PASS)))
        self.end_headers()
        self.wfile.write(PASS)


def git(clone: Path, *arguments: str) -> str:
    """Empty for a file that a commit does not have."""
    command = ["git", "-C", str(clone), *arguments]
    return subprocess.run(command, check=False, capture_output=True, text=True, errors="replace").stdout


def needed(clone: Path, fault: str, fix: str) -> set[str]:
    """The lines that the fix replaces, or stands between, as far as the faulty commit had them."""
    lines: set[str] = set()
    for path in git(clone, "diff", "--name-only", f"{fix}^", fix).splitlines():
        if not path.endswith(SOURCE) or re.search("test|spec", path):
            continue
        then = {line.strip() for line in git(clone, "show", f"{fault}:{path}").splitlines()}
        for hunk in git(clone, "diff", "-U1", f"{fix}^", fix, "--", path).split("\n@@")[1:]:
            rows = hunk.splitlines()[1:]
            old = [row for row in rows if row.startswith("-")] or [row for row in rows if row.startswith(" ")]
            texts = {row[1:].strip() for row in old} & then
            # A bracket is found anywhere, and an import is no part of a fault.
            lines |= {text for text in texts if len(text) > 10 and not re.match(r'import |from |use |"[\w./-]+"$', text)}
    return lines


def first_prompts(yoke: str, clone: Path, fault: str, port: int) -> str:
    prompts.clear()
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "YOKE_MODEL": "scripted"}
        environment["OPENAI_BASE_URL"] = f"http://127.0.0.1:{port}/v1"
        command = [yoke, "review", "reviewer", "--base", f"{fault}^", "--head", fault]
        # A review that cannot run sends no prompt, and so holds nothing.
        subprocess.run(command, check=False, cwd=clone, env=environment, capture_output=True)
    return "\n".join(prompts)


def main() -> None:
    clones, programs = Path(sys.argv[1]), [str(Path(name).resolve()) for name in sys.argv[2:]]
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print("project, fault, fix, then for each program: lines held/needed, and the prompt's bytes")
    whole, some, cases = [0] * len(programs), [0] * len(programs), 0
    for row in Path(__file__).with_name("council_regressions.tsv").read_text().splitlines():
        project, fault, fix = row.split("\t")
        clone = clones / project.replace("/", "+")
        lines = needed(clone, fault, fix)
        if not lines:
            sys.exit(f"{row}: the fix changes no line that the faulty commit had")
        cases += 1
        for index, yoke in enumerate(programs):
            prompt = first_prompts(yoke, clone, fault, server.server_port)
            held = sum(line in prompt for line in lines)
            whole[index] += held == len(lines)
            some[index] += held > 0
            row += f"\t{held}/{len(lines)}\t{len(prompt)}"
        print(row, flush=True)
    print(f"Of {cases}: all lines in {whole}, some in {some}")


if __name__ == "__main__":
    main()
