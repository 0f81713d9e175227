"""Commands answer before their input ends, and stop quietly when nobody listens."""

import contextlib
import errno
import gc
import io
import itertools
import os
import select
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from launching import PATIENCE
from support import STORED, command_lines, run_command

import pytreerae as rae
from pytreerae.formats.conllu import format_tree
from pytreerae.formats.output import atomic_write
from pytreerae.formats.source import read_chunks
from pytreerae.nn.workspace import Workspace
from pytreerae.text.synthetic import synthetic_corpus

TREE = synthetic_corpus(1)[0]
# Parts are made small, so that the first is soon done.
SCRIPT = """
from pytreerae.formats import source
from pytreerae.text import corpus
source._CHUNK_BYTES = corpus.PART_SIZE = 4096
from pytreerae.cli.main import main
main()
"""
TREES, TEXT = (b"", format_tree(TREE).encode()), (b"", f"{TREE.text}\n".encode())
TABLE = (b"text,text_a,text_b,conversation,speaker\n", b"a,b,c,d,e\n")


def endless_matrix():
    width, header = rae.load(STORED / "v2-default.safetensors").hidden, io.BytesIO()
    facts = {"descr": "<f4", "fortran_order": False, "shape": (10**12, width)}
    np.lib.format.write_array_header_1_0(header, facts)
    return header.getvalue(), bytes(4 * width)


def start(command, parser_path, stdin):
    words = [STORED / f"{w}.safetensors" if w[:3] in ("v1-", "v2-") else w for w in command.split()]
    return subprocess.Popen(
        [sys.executable, "-c", SCRIPT, *words],
        env=os.environ | {"PYTREERAE_PARSER": str(parser_path)},
        bufsize=0,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def first_line(process):
    if not select.select([process.stdout], [], [], PATIENCE)[0]:
        process.kill()
    return process.stdout.readline()


@pytest.mark.skipif(os.name != "posix", reason="waits on a pipe")
@pytest.mark.parametrize(
    ("command", "stream"),
    [
        ("parse - --jobs 1", TEXT),
        ("reconstruct v1-paper -", TREES),
        ("paraphrase v1-paper -", TREES),
        ("decode v2-default -", endless_matrix()),
        ("show -", TREES),
        ("rctm score v1-kn -", (b"", b"t1 t2\n")),
        ("rctm translate v1-attention - --beam 1", (b"", b"s1 s2\n")),
        ("classify predict v2-classifier -", TABLE),
        ("acts predict v2-act-tagger -", TABLE),
        ("similarity table v2-sentence-encoder -", TABLE),
    ],
    ids=lambda value: value.split(" v")[0] if isinstance(value, str) else "",
)
def test_an_endless_input_is_answered_until_the_pipe_closes(command, stream, parser_path):
    def feed():
        with contextlib.suppress(BrokenPipeError):
            for piece in itertools.chain(stream[:1], itertools.repeat(stream[1] * 64)):
                process.stdin.write(piece)

    with start(command, parser_path, subprocess.PIPE) as process:
        (feeder := threading.Thread(target=feed)).start()
        assert first_line(process).endswith(b"\n")
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")
        feeder.join()


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
@pytest.mark.parametrize(
    ("command", "typed", "answer"),
    [
        ("reconstruct v1-paper -", b"Zyzzyva\n", b"Zyzzyva\n"),
        ("parse -", TREES[1], b"# sent_id = 1"),
        ("rctm score v1-kn -", b"t1 t2\n", b"-"),
    ],
    ids=["text", "trees", "scores"],
)
def test_what_is_typed_is_answered_at_once(command, typed, answer, parser_path):
    keyboard, terminal = os.openpty()
    with start(command, parser_path, terminal) as process:
        os.write(keyboard, typed)
        assert first_line(process).startswith(answer)
        os.write(keyboard, b"\x04")
        assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_dropped_reader_leaves_the_terminal_open(monkeypatch):
    keyboard, terminal = os.openpty()
    with os.fdopen(terminal) as stdin, os.fdopen(keyboard, "wb", 0) as keys:
        monkeypatch.setattr(sys, "stdin", stdin)
        keys.write(b"one\ntwo\n")
        assert [next(read_chunks("-")) for _ in range(2)] == [b"one\n", b"two\n"]


def test_on_windows_a_failed_file_is_not_taken_for_a_closed_pipe(tmp_path, monkeypatch):
    monkeypatch.setattr("pytreerae.errors.sys", SimpleNamespace(platform="win32"))
    for path, expected in [("-", OSError), (tmp_path / "file", rae.Error)]:
        with pytest.raises(expected), atomic_write(path):
            raise OSError(errno.EINVAL, "Invalid argument")


def test_a_list_in_any_order_is_rescored_a_part_at_a_time(translator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    translator.save("model")
    Path("source").write_text("s1 s2\ns9\ns3 s4\n")
    Path("weights").write_text('{"RCTM0": 1, "Rare": 0.1}')
    lines = [
        "2 ||| t3 t4 ||| Rare=1",
        "0 ||| t1 ||| A=1",
        "2 ||| t4 t3 ||| A=1",
        "0 ||| t2 t1 ||| A=1",
    ]
    Path("list").write_text("\n".join(lines))
    monkeypatch.setattr("pytreerae.tasks.rescore.reranking._PART_ENTRIES", 1)
    result = run_command(*"rctm rescore model source list --weights weights".split())
    assert (result.stdout, result.stderr) == ("t2 t1\n\nt4 t3\n", "")
    Path("list").write_text("\n".join([*lines, "7 ||| t1 ||| A=1"]))
    result = run_command(*"rctm rescore model source list --weights weights".split(), status=1)
    assert "list: the list has ids from 0 to 7, but there are 3" in result.stderr


@pytest.mark.parametrize("form", [np.asfortranarray, lambda rows: rows.astype(">f8")])
def test_vectors_decode_however_they_were_saved(
    model, model_path, unseen, form, tmp_path, monkeypatch
):
    monkeypatch.setattr("pytreerae.jobs.vectors._PART_ROWS", 2)
    np.save(path := tmp_path / "vectors.npy", form(model.encode(unseen[:3])))
    assert command_lines("decode", model_path, path) == [tree.text for tree in unseen[:3]]
    path.write_bytes(path.read_bytes()[:-1])
    result = run_command("decode", model_path, path, status=1)
    assert result.stdout == "" and "not a whole .npy" in result.stderr


def test_scratch_memory_is_freed_without_the_cycle_collector(translator):
    encoder = rae.load(STORED / "v2-sentence-encoder.safetensors")
    gc.collect()
    gc.disable()
    try:
        before = sum(type(thing) is Workspace for thing in gc.get_objects())
        encoder.encode(["Ada slept."])
        translator.score([("s1", "t1")])
        translator.translate(["s1"])
        assert sum(type(thing) is Workspace for thing in gc.get_objects()) == before
    finally:
        gc.enable()
