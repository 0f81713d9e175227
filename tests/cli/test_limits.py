"""Past a limit, a command refuses quickly and in little memory."""

import gzip
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import conllu_row

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or "LD_PRELOAD" in os.environ,
    reason="needs a cap on address space, which sanitizers cannot run under",
)
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # each reserves address space
PADDING = (b"# " + b"x" * 1021 + b"\n") * 1024


def gzip_bomb(path):
    path.write_bytes(gzip.compress(conllu_row(1, "a", 0).encode()) + gzip.compress(PADDING) * 4000)


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a", "w") as file,
    ):
        file.writelines([conllu_row(1, "a", 0).encode(), *[PADDING] * 150])


def long_line(path):
    path.write_bytes(gzip.compress(b"a" * (1 << 20)) * 4000)


def long_sentence(path):
    path.write_text("".join(conllu_row(n + 1, "a", n) for n in range(20_001)))


def wide_vector(path):
    path.write_text("a" + " 1" * 20_000 + "\n")


def overstated_zip(path):
    """Its directory claims a packed size that would make the ratio look sound."""
    zip_bomb(path)
    restate(path, 20, 1 << 30)


def understated_zip(path):
    """Its directory claims a few bytes, for a gigabyte of bzip2."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_BZIP2) as archive, archive.open("a", "w") as file:
        file.writelines([b"a" * (1 << 20)] * 1000)
    restate(path, 24, 100)


def greedy_zip(path):
    """Its LZMA header asks for a dictionary of 4 GB."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("a", "Rain fell.")
    content = bytearray(path.read_bytes())
    content[36:40] = b"\xff" * 4
    path.write_bytes(content)


def restate(path, field, value):
    content = bytearray(path.read_bytes())
    at = content.rindex(b"PK\x01\x02") + field
    content[at : at + 4] = value.to_bytes(4, "little")
    path.write_bytes(content)


def text(content):
    return lambda path: path.write_text(content() + "\n")


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def run_capped(arguments, parser_path):
    command = [sys.executable, "-m", "pytreerae", *arguments.split(), "-o", "m"]
    variables = os.environ | ONE_THREAD | {"PYTREERAE_PARSER": str(parser_path)}
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, env=variables)


@pytest.mark.parametrize(
    ("write", "arguments", "cause"),
    [
        (gzip_bomb, "train big", "200 times its size"),
        (zip_bomb, "train big", "200 times its size"),
        (overstated_zip, "train big", "200 times its size"),
        (understated_zip, "train big", "cut short or damaged"),
        (greedy_zip, "train big", "dictionary of 4,095 MiB"),
        (long_line, "train big", "16 MiB"),
        (long_sentence, "train big", "20,000"),
        (wide_vector, "train trees --vectors big", "16,384"),
        (
            text(lambda: "a " + "1" * 2_000_000 + "x"),
            "train trees --vectors big",
            "found 0 numbers",
        ),
        (text(lambda: "a " * 7_000_000), "parse big", "line 1: the line has more than 5,000"),
        (text(lambda: "a," * 7_000_000), "parse big", "200,000 characters"),
        (text(lambda: "\n" + "a " * 7_000_000), "rctm train big --kind kn", "line 2: the text has"),
        (text(lambda: "a " * 7_000_000), "similarity train big", "more than 20,000 words"),
        (text(lambda: "\n" + "a," * 7_000_000), "similarity train big", "line 2: the text has"),
        (
            text(lambda: "text,label\n" + "a " * 30_000 + ",1"),
            "classify train big",
            "line 2: the text",
        ),
        (text(lambda: "text,label\n" + "a" * 200_000 + ",1"), "classify train big", "131,072"),
    ],
)
def test_a_limit_is_named(workshop, parser_path, write, arguments, cause):
    write(workshop / "big")
    result = run_capped(arguments, parser_path)
    assert result.returncode == 1 and result.stderr.startswith("Error: big"), result.stderr
    assert cause in result.stderr


def test_lines_that_a_pattern_could_choke_on_are_read(workshop):
    fields = ["1-11" * 200 + "x", "1,11" * 200 + "x", "1" * 2_000_000 + "x", "||| " * 200_000 + "x"]
    Path("big").write_text("".join(f"0 ||| a ||| {field} ||| F= 1 ||| 1\n" for field in fields))
    script = "import pytreerae as rae; assert len(rae.read_nbest('big')) == 4"
    assert (
        subprocess.run(
            [sys.executable, "-c", script], preexec_fn=cap, env=os.environ | ONE_THREAD
        ).returncode
        == 0
    )
