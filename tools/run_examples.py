"""Runs the `sh` and `python` blocks of some pages of the manual, in the working folder.

    python tools/run_examples.py [--write] PAGE...

A `text` block right after one shows its output, which `--write` brings up to date. `fetch` and
`images` are passed over, so the folder must hold the files that they would give. The variable
SETUP_OPTIONS is added to `setup`, as for `--sources`.
"""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```\n(\n```text\n.*?^```\n)?", re.M | re.S)
PRELUDES = {
    "python": "import pytreerae as rae\n",
    "sh": """set -euo pipefail
pytreerae() {
    case $1 in
        fetch | images) ;;
        setup) command pytreerae "$@" ${SETUP_OPTIONS:-} ;;
        *) command pytreerae "$@" ;;
    esac
}
""",
}


def run(block: re.Match) -> str:
    """The block with its output."""
    language, code, shown = block.groups()
    command = [sys.executable if language == "python" else "bash", "-c", PRELUDES[language] + code]
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode or (shown and not done.stdout):
        sys.exit(f"This example failed, or printed nothing:\n{code}\n{done.stderr}")
    print(done.stdout, end="")
    output = f"\n```text\n{done.stdout.rstrip()}\n```\n" if shown else ""
    return f"```{language}\n{code}```\n{output}"


if __name__ == "__main__":
    for page in (Path(name) for name in sys.argv[1:] if name != "--write"):
        text = BLOCK.sub(run, page.read_text(encoding="utf-8"))
        if "--write" in sys.argv:
            page.write_text(text, encoding="utf-8")
