"""Past a limit, a command refuses quickly and in little memory."""

import gzip
import os
import subprocess
import sys
import zipfile

import pytest
from support import conllu_row

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or "LD_PRELOAD" in os.environ,
    reason="needs a cap on address space, which sanitizers cannot run under",
)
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


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    ("write", "arguments", "cause"),
    [
        (gzip_bomb, "big", "200 times its size"),
        (zip_bomb, "big", "200 times its size"),
        (long_line, "big", "16 MiB"),
        (long_sentence, "big", "20,000"),
        (wide_vector, "trees --vectors big", "16,384"),
    ],
)
def test_a_limit_is_named(workshop, write, arguments, cause):
    write(workshop / "big")
    command = [sys.executable, "-m", "pytreerae", "train", *arguments.split(), "-o", "m", "-q"]
    single = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, env=single)
    assert result.returncode == 1 and result.stderr.startswith("Error: big"), result.stderr
    assert cause in result.stderr
