"""The examples of each released manual still run, on toy files with the names that they use.

Bash runs the shell blocks. To save starting Python for each command, `pytreerae` there is a
function that hands its arguments to this process. `english` is the tiny model that 5e370ce stored.
"""

import os
import re
import shutil
import subprocess
import traceback
from pathlib import Path

import pytest
from click.testing import CliRunner
from run_examples import BLOCK
from support import ROOT
from toy_files import write_toy_files

import pytreerae as rae
from pytreerae.cli.main import main

RELEASED = ROOT / "tests/released"
# By release: words of each example that CHANGELOG.md has broken on purpose. It must then fail.
BROKEN_ON_PURPOSE = {}
# These need the network or take long, and have tests of their own. Only their options are
# read, as are those for training UDPipe, which takes minutes on any treebank.
NOT_RUN = {"demo", "fetch", "images", "setup"}
SHELL = """set -euo pipefail
mpiexec() { shift 2; "$@"; }
srun() { while [[ $1 == --* ]]; do shift; done; "$@"; }
pytreerae() {
    local call status
    call=$(mktemp -d call.XXXXXX)
    cat >"$call/stdin"
    printf '%s\\0' "${PYTREERAE_PARSER:-}" "$@" >"$call/arguments"
    echo "$call" >&"$CALLS"
    read -r status <&"$STATUSES"
    cat "$call/stdout"
    cat "$call/stderr" >&2
    return "$status"
}
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs bash")


def answer(call, monkeypatch):
    """Runs the command that the shell left in this folder, and returns its status."""
    parser, *arguments = (call / "arguments").read_text(encoding="utf-8").split("\0")[:-1]
    if parser:
        monkeypatch.setenv("PYTREERAE_PARSER", parser)
    trains_udpipe = arguments[:2] == ["parse", "train"] and arguments[-1].endswith(".udpipe")
    if arguments[0] in NOT_RUN or trains_udpipe:
        arguments.append("--help")
    elif arguments[:2] in (["rctm", "train"], ["parse", "train"]):
        arguments += ["--epochs", "1"]  # their usual 10 and 40 would be most of this test's time
    result = CliRunner().invoke(main, arguments, (call / "stdin").read_bytes())
    crash = "" if isinstance(result.exception, SystemExit | None) else repr(result.exception)
    (call / "stdout").write_text(result.stdout, encoding="utf-8")
    (call / "stderr").write_text(result.stderr + crash, encoding="utf-8")
    return result.exit_code


def error_of_shell(code, monkeypatch):
    """What the block says as it fails, or None."""
    our_calls, shells_calls = os.pipe()
    shells_statuses, our_statuses = os.pipe()
    with (
        Path("errors").open("wb") as errors,
        os.fdopen(our_calls) as calls,
        os.fdopen(our_statuses, "w") as statuses,
    ):
        shell = subprocess.Popen(
            ["bash", "-c", SHELL + code],
            env=os.environ | {"CALLS": str(shells_calls), "STATUSES": str(shells_statuses)},
            pass_fds=[shells_calls, shells_statuses],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        os.close(shells_calls)
        os.close(shells_statuses)
        for call in calls:
            print(answer(Path(call.strip()), monkeypatch), file=statuses, flush=True)
    if shell.wait():
        return f"status {shell.returncode}: {Path('errors').read_text(encoding='utf-8')}"
    for output in re.findall(r" -o (?!bad\.|parser\.udpipe)(\S+)", code):
        if not Path(output).exists():
            return f"{output} was not written"
    return None


def error_of_python(code, names):
    try:
        exec(code, names)
    except Exception:
        return traceback.format_exc()
    return None


@pytest.fixture
def files(training, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_toy_files(training, count=40)
    copies = {
        "english": RELEASED / "5e370ce/semantic.safetensors",
        "udpipe-english": RELEASED / "687b767/parser.udpipe",
        "english-ewt.udpipe": RELEASED / "687b767/parser.udpipe",
        "glove.6B.100d.txt": "glove-100",
        "prompts.txt": "test.txt",
        "train.conllu": "ewt-train",
        "treebank.conllu": "ewt-test",
        "dev.conllu": "ewt-test",
    }
    for name, source in copies.items():
        shutil.copy(source, name)


@pytest.mark.filterwarnings("ignore::pytreerae.PytreeraeWarning")
@pytest.mark.parametrize("release", sorted(p.parent.name for p in RELEASED.glob("*/examples.md")))
def test_the_examples_of_a_released_manual_still_run(release, files, monkeypatch):
    blocks = list(BLOCK.finditer((RELEASED / release / "examples.md").read_text(encoding="utf-8")))
    names = {"rae": rae}
    surprises = []
    for block in blocks:
        code = block["code"]
        if block["language"] == "python":
            error = error_of_python(code, names)
        else:
            error = error_of_shell(code, monkeypatch)
        is_broken = any(words in code for words in BROKEN_ON_PURPOSE.get(release, []))
        if bool(error) != is_broken:
            surprises.append(f"{code}\n{error or 'This is listed as broken, but it runs.'}")
    assert blocks
    assert not surprises, "\n\n".join(surprises)


@pytest.mark.parametrize(
    "code", ["pytreerae info absent | cat", "pytreerae fetch --novelty", "pytreerae novelty"]
)
def test_a_command_that_fails_is_noticed(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Error" in error_of_shell(code, monkeypatch)
