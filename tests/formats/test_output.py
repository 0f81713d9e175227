"""An output destroys no input, loses no bytes, and leaves nothing behind."""

import io
import os
import signal
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import STORED, chain, run_command

import pytreerae as rae
from pytreerae.formats.output import atomic_write, check_writable

MODEL = STORED / "v2-default.safetensors"
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs links, limits and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    rae.write_conllu([chain(3)], "a")


def hidden():
    return sorted(path.name for path in Path().iterdir() if path.name != "a" and path.name != "m")


def python(script, *flags, **options):
    command = [sys.executable, *flags, "-c", f"import pytreerae as rae\n{script}"]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


def test_an_archive_is_not_replaced_by_what_is_made_from_its_member():
    with zipfile.ZipFile("z.zip", "w") as archive:
        archive.write("a", "in/a.conllu")
    result = run_command("encode", MODEL, "z.zip/in/a.conllu", "-o", "z.zip", status=1)
    assert "also an input" in result.stderr and zipfile.is_zipfile("z.zip")


@needs_posix
@pytest.mark.parametrize("output", ["a", "./a", "soft", "hard", "folder/a"])
def test_a_file_on_standard_input_is_an_input_by_any_name(output, monkeypatch):
    Path("soft").symlink_to("a")
    Path("hard").hardlink_to("a")
    Path("folder").symlink_to(".")
    with Path("a").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        check_writable("other", ["-", "a"])
        for source in ("-", "a", "soft"):
            with pytest.raises(rae.Error, match="also an input"):
                check_writable(output, [source])


def test_standard_output_may_not_be_added_to_an_input(monkeypatch):
    with Path("a").open("a") as stdout:
        monkeypatch.setattr(sys, "stdout", stdout)
        with pytest.raises(rae.Error, match="standard output: this is also an input"):
            check_writable("-", ["a"])


def test_two_outputs_may_not_be_one_file_but_may_be_one_device():
    with pytest.raises(rae.Error, match="also an input"):
        check_writable("new.png", [Path("new.png").absolute()])
    if os.name == "posix":
        check_writable(os.devnull, [os.devnull])


def test_short_writes_to_standard_output_are_completed(monkeypatch):
    class Stingy(io.BytesIO):
        def write(self, content):
            return super().write(content[:7])

    monkeypatch.setattr(sys, "stdout", SimpleNamespace(buffer=Stingy()))
    rae.write_conllu([chain(3)], "-")
    with atomic_write("-") as partial:
        partial.write_bytes(Path("a").read_bytes())
    assert sys.stdout.buffer.getvalue() == Path("a").read_bytes() * 2


@needs_posix
def test_a_full_standard_output_is_an_error():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))"
    with Path("m").open("wb") as stdout:
        script = f"trees = rae.read_conllu('a'); {limit}; rae.write_conllu(trees, '-')"
        result = python(script, "-uB", stdout=stdout)
    assert result.returncode == 1 and "standard output: cannot be written" in result.stderr


@needs_posix
def test_a_file_that_standard_output_adds_to_is_not_replaced():
    Path("m").write_text("earlier\n")
    with Path("m").open("ab") as stdout:
        python("rae.write_conllu(rae.read_conllu('a'), '/dev/stdout')", stdout=stdout, check=True)
    assert Path("m").read_text() == "earlier\n" + Path("a").read_text()


@needs_posix
@pytest.mark.parametrize("output", ["m", os.devnull])
def test_what_a_kill_during_a_save_leaves_is_reclaimed_by_the_next(output):
    script = f"""
import resource, signal
model = rae.load({str(MODEL)!r})
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
model.save({output!r})
"""
    assert python(script, "-B").returncode == -signal.SIGXFSZ and hidden()
    rae.load(MODEL).save(output)
    assert hidden() == []


def test_a_partial_file_in_use_is_left_alone_and_an_old_one_of_any_file_is_reclaimed():
    for name in (".old.0123abcd.pytreerae.part", ".new.0123abcd.pytreerae.part"):
        Path(name).mkdir()
    Path(".mine.0123abcd.part").touch()
    for name in (".old.0123abcd.pytreerae.part", ".mine.0123abcd.part"):
        os.utime(name, (0, 0))
    with atomic_write("m") as partial:
        partial.write_text("slow")
        rae.write_conllu([], "m")
    assert Path("m").read_text() == "slow"
    assert hidden() == [".mine.0123abcd.part", ".new.0123abcd.pytreerae.part"]


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("gz", b"\x1f\x8b"), ("bz2", b"BZh"), ("xz", b"\xfd7z"), ("zst", b"(\xb5")],
)
def test_an_output_is_compressed_as_its_name_says(suffix, start):
    rae.write_conllu([chain(3)], path := Path(f"out.{suffix}"))
    assert path.read_bytes().startswith(start) and rae.read_conllu(path) == [chain(3)]
