"""Runs the `sh` and `python` blocks of some pages of the manual, in the working folder.

    python tools/run_examples.py [--write] PAGE...

A `text` block right after one shows its output, which `--write` brings up to date. Otherwise what
is marked is compared: all of a block that opens as `text exact`, or with `text exact 3-5` or `text
exact 2`, those lines, which may come anywhere in the output. Mark what any processor and any
`english` would print.

`fetch` and `images` are passed over, so the folder must hold the files that they would give.
"""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

BLOCK = re.compile(
    r"^```(?P<language>sh|python)\n(?P<code>.*?)^```\n"
    r"(?:\n```text(?P<mark> exact(?: (?P<first>\d+)(?:-(?P<last>\d+))?)?)?\n(?P<shown>.*?)^```\n)?",
    re.M | re.S,
)
PRELUDES = {
    "python": "import pytreerae as rae\n",
    "sh": """set -euo pipefail
pytreerae() {
    case $1 in
        fetch | images) ;;
        *) command pytreerae "$@" ;;
    esac
}
""",
}


def run(block: re.Match[str]) -> str:
    """What the block prints. It exits if that fails, or if a shown output is absent."""
    language = block["language"]
    program = sys.executable if language == "python" else "bash"
    command = [program, "-c", PRELUDES[language] + block["code"]]
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode or (block["shown"] and not done.stdout):
        sys.exit(f"This example failed, or printed nothing:\n{block['code']}\n{done.stderr}")
    print(done.stdout, end="")
    return done.stdout.rstrip() + "\n"


def check(block: re.Match[str]) -> None:
    """Runs the block, and exits unless it prints what is marked as exact."""
    printed = run(block)
    if not block["mark"]:
        return
    if block["first"]:
        numbers = range(int(block["first"]), int(block["last"] or block["first"]) + 1)
        lines = block["shown"].splitlines(keepends=True)[numbers.start - 1 : numbers.stop - 1]
        expected = "".join(lines)
        agrees = len(lines) == len(numbers) and f"\n{expected}" in f"\n{printed}"
    else:
        expected = block["shown"]
        agrees = printed == expected
    if not agrees:
        sys.exit(f"This example:\n{block['code']}\nshows:\n{expected}\nbut printed:\n{printed}")


def rewritten(block: re.Match[str]) -> str:
    """The block, with the output that it has now."""
    printed = run(block)
    example = f"```{block['language']}\n{block['code']}```\n"
    if block["shown"] is None:
        return example
    return f"{example}\n```text{block['mark'] or ''}\n{printed}```\n"


if __name__ == "__main__":
    for page in (Path(name) for name in sys.argv[1:] if name != "--write"):
        text = page.read_text(encoding="utf-8")
        if "--write" in sys.argv:
            page.write_text(BLOCK.sub(rewritten, text), encoding="utf-8")
        else:
            for block in BLOCK.finditer(text):
                check(block)
