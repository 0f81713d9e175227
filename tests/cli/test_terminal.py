"""Closed, full and interactive standard streams, with and without Python's buffers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from launching import PATIENCE
from support import STORED, command_lines, conllu_row, run_command

import pytreerae as rae

pytestmark = pytest.mark.skipif(os.name != "posix", reason="pipes, limits and terminals")
ENCODER = STORED / "v2-sentence-encoder.safetensors"
ESCAPES = "\x1b]0;title\x07\x9b2J"


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def python(request, workshop):
    def run(*arguments, **streams):
        command = [sys.executable, *map(str, arguments)]
        environment = os.environ | {"PYTHONUNBUFFERED": request.param}
        return subprocess.run(command, env=environment, timeout=PATIENCE, **streams)

    return run


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_closed_standard_error_does_not_stop_a_command(python, closed_pipe):
    Path("m.checkpoint").write_text("an older run, which gets a warning")
    command = "-m pytreerae rctm train target --kind rlm --hidden 4 --epochs 1 -o m".split()
    assert python(*command, stdout=closed_pipe, stderr=closed_pipe).returncode == 0
    assert rae.load("m").kind == "rlm"


@pytest.mark.parametrize("start", ["pass", "sys.stderr.close()", "sys.stderr = None"])
def test_a_closed_standard_error_does_not_stop_a_script(python, closed_pipe, start):
    script = f"""
import sys, pytreerae as rae
from pytreerae.progress import progress_bar
{start}
with progress_bar("waiting", "steps", 2, True) as bar:
    bar.refresh()
rae.RCTM.train(["a b"], kind="rlm", hidden=4, progress=True, checkpoint="c").save("m")
rae.RCTM.train(["a b"], kind="rlm", hidden=4, checkpoint="c").save("warned")
"""
    assert python("-c", script, stderr=closed_pipe).returncode == 0
    assert Path("m").read_bytes() == Path("warned").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        ("reconstruct", STORED / "v1-paper.safetensors", "dev"),
        ("encode", STORED / "v1-paper.safetensors", "one", "-o", "-"),
        ("parse", "one"),
        ("show", "one"),
        ("train", "--help"),
    ],
    ids=lambda command: command[0],
)
def test_a_short_write_is_an_error(python, unseen, command):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    rae.write_conllu(unseen[:1], "one")
    size = len(run_command(*command).stdout_bytes)
    with Path("out").open("wb", 0) as out:
        out.write(bytes(100_000 - (size - 1 if command[0] != "train" else 99)))
        done = python("-m", "pytreerae", *command, stdout=out, stderr=-1, preexec_fn=limit)
    assert done.returncode == 1 and done.stderr.count(b"\n") == 1 and b"too large" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        ("similarity", "nearest", ENCODER, "corpus", "Ada"),
        ("similarity", "nearest", ENCODER, "corpus", "Ada", "--json"),
        ("reconstruct", STORED / "v1-paper.safetensors", "tree"),
        ("parse", "tree"),
    ],
    ids=["nearest", "json", "reconstruct", "parse"],
)
def test_escapes_are_spelled_out_on_a_terminal_and_exact_in_a_pipe(python, command):
    Path("corpus").write_text(f"Ada {ESCAPES} slept\n")
    Path("tree").write_text(conllu_row(1, ESCAPES, 0, "root"))
    screen, terminal = os.openpty()
    assert python("-m", "pytreerae", *command, stdout=terminal).returncode == 0
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    assert "\\u001b]0;title\\u0007\\u009b2J" in shown and not set(shown) & set("\x1b\x07\x9b")
    piped = python("-m", "pytreerae", *command, stdout=-1).stdout.decode()
    assert ESCAPES in (json.loads(piped)["nearest"][0]["text"] if "--json" in command else piped)


def test_errors_and_warnings_spell_escapes_out(workshop):
    Path(name := f"a{ESCAPES}").write_text(conllu_row(1, "Ada", 1))
    with pytest.raises(rae.InputError, match=r"a\\u001b") as error:
        rae.read_conllu(name)
    assert error.value.path == name
    with pytest.warns(rae.PytreeraeWarning, match=r"a\\u001b"):
        rae.read_conllu(name, skip_invalid=True)
    for words, status in [(["info", "m", name], 2), (["show", "dev", "-o", f"{name}.png"], 1)]:
        errors = run_command(*words, status=status).stderr
        assert "title" in errors and not set(errors) & set("\x1b\x07\x9b")


def test_a_tab_in_a_text_adds_no_column(workshop):
    Path("corpus").write_text("Ada\tslept\n")
    command = ("similarity", "nearest", ENCODER, "corpus", "Ada")
    assert command_lines(*command)[0].split("\t")[1:] == ["1", "Ada slept"]
    assert json.loads(run_command(*command, "--json").stdout)["nearest"][0]["text"] == "Ada\tslept"
