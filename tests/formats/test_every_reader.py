"""The sample files with their right readings, and what holds for every reader."""

import bz2
import gc
import gzip
import json
import lzma
import os
import pickle
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import readers as twin
from support import INPUTS
from xopen import xopen

import pytreerae as rae
from pytreerae.formats import decoding, source
from pytreerae.formats._scan_lines import split_lines

EXPECTED = json.loads((INPUTS / "expected.json").read_text())
CAUSES = {
    "heads form a cycle": "cycle",
    "HEAD is _ (not parsed)": "not been parsed",
    "not 10 tab-separated columns": "10 tab-separated columns",
    "fastText model, not vectors": "use its .vec",
}


def reading(kind, path):
    if kind == "text":
        return {"lines": rae.read_lines(path)}
    if kind == "nbest":
        fields = ("id", "text", "features", "score")
        return {"entries": [{f: getattr(e, f) for f in fields} for e in rae.read_nbest(path)]}
    if kind == "vectors":
        vectors = rae.read_vectors(path)
        return {"words": vectors.words, "vectors": vectors.vectors.tolist()}
    fields = ("words", "heads", "relations")
    return {"sentences": [{f: getattr(tree, f) for f in fields} for tree in rae.read_conllu(path)]}


@pytest.mark.filterwarnings("ignore:.*the header says")
@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.startswith("parallel")])
@pytest.mark.parametrize("form", ["plain", "gzip", "zip", "small chunks"])
def test_sample_files(name, form, tmp_path, monkeypatch):
    path, kind, expected = INPUTS / name, name.split("/")[0], EXPECTED[name]
    if form == "small chunks":
        monkeypatch.setattr(source, "_CHUNK_BYTES", 25)
    elif form == "gzip" and path.suffix != ".zip":
        path = tmp_path / "packed.gz"
        path.write_bytes(gzip.compress((INPUTS / name).read_bytes()))
    elif form == "zip" and path.suffix != ".zip":
        path = tmp_path / "packed.zip"
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(INPUTS / name, name)
    if "error" not in expected:
        assert reading(kind, path) == expected
        return
    with pytest.raises(rae.InputError) as caught:
        reading(kind, path)
    line, cause = expected["error"]["line"], expected["error"]["cause"]
    assert (caught.value.path, caught.value.line) == (str(path), line)
    assert CAUSES.get(cause, cause) in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("parallel")])
def test_parallel_sample_files(name):
    sides = INPUTS / f"{name}.src", INPUTS / f"{name}.tgt"
    if "pairs" in EXPECTED[name]:
        assert list(map(list, rae.read_parallel(*sides))) == EXPECTED[name]["pairs"]
        return
    for files, counts in [(sides, "3 here and 2 in"), (sides[::-1], "2 here and 3 in")]:
        with pytest.raises(rae.InputError, match=counts) as caught:
            rae.read_parallel(*files)
        assert caught.value.line is None


@given(st.text("ab \t\r\n\x85\u2028é"))
def test_lines_match_the_twin(text):
    assert split_lines(text.encode()) == twin.read_lines(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be", "utf-8"])
def test_a_named_encoding(encoding, tmp_path):
    (path := tmp_path / "text").write_bytes("one\ncafé “two”\n".encode(encoding))
    named = encoding.removesuffix("-le").removesuffix("-be")
    assert rae.read_lines(path, encoding=named) == ["one", "café “two”"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_bom_outranks_the_named_encoding(encoding, tmp_path):
    (path := tmp_path / "text").write_bytes("\ufeffcafé \ufffd\n".encode(encoding))
    assert rae.read_lines(path) == rae.read_lines(path, encoding="cp1252") == ["café \ufffd"]


@pytest.mark.parametrize(
    ("encoding", "fault"), [("utf-16-le", b"\0\xd8"), ("cp1252", b"\x81"), ("shift_jis", b"\xff")]
)
def test_what_an_encoding_lacks_is_found_by_its_line(encoding, fault, tmp_path):
    content = "one\nt".encode(encoding) + fault + "o\nthree\n".encode(encoding)
    (path := tmp_path / "text").write_bytes(content + fault[:1])
    with pytest.warns(rae.PytreeraeWarning, match="skipped 2 broken sentences.*line 2"):
        assert rae.read_lines(path, encoding=encoding, skip_invalid=True) == [
            "one",
            "",
            "three",
            "",
        ]


def test_refusals_name_the_arguments():
    with pytest.raises(rae.InputError, match=r"encoding='cp1252'.*skip_invalid=True"):
        rae.read_lines(INPUTS / "text/latin1.txt")
    with pytest.raises(rae.InputError, match="line 2: not ascii"):
        rae.read_lines(INPUTS / "text/latin1.txt", encoding="ascii")
    with pytest.raises(rae.InputError, match="skip_invalid=True"):
        rae.read_conllu(INPUTS / "conllu/cycle.conllu")


@pytest.mark.parametrize("encoding", ["klingon", "rot13", "hex"])
def test_an_unknown_encoding(encoding):
    with pytest.raises(rae.UsageError, match=encoding):
        rae.read_lines(INPUTS / "text/latin1.txt", encoding=encoding)


def test_skipped_lines_stay_as_blanks(tmp_path):
    (path := tmp_path / "text").write_bytes(b"one\n\xe9\nthree\na\0b\nfive")
    with pytest.warns(rae.PytreeraeWarning, match="skipped 2 broken sentences.*line 2"):
        assert rae.read_lines(path, skip_invalid=True) == ["one", "", "three", "", "five"]


@pytest.mark.parametrize("read", [rae.read_lines, rae.read_conllu, rae.read_vectors])
def test_files_that_cannot_be_read(read, tmp_path, monkeypatch):
    (cut := tmp_path / "cut.gz").write_bytes(gzip.compress(b"\n" * 1000)[:-10])
    (long := tmp_path / "long").write_bytes(b"\n" + b"x" * 200)
    monkeypatch.setattr(decoding, "MOST_LINE_BYTES", 100)
    for path, cause in [
        (tmp_path / "absent", "No such file"),
        (tmp_path, "cannot be read"),
        (cut, "cut short"),
        (long, "line 2: the line is longer"),
    ]:
        with pytest.raises(rae.InputError, match=cause):
            read(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name", ["conllu/clean.conllu", "vectors/glove_clean.txt", "text/no_final_newline.txt"]
)
def test_lines_that_end_in_cr_alone_are_never_misread_in_silence(name, tmp_path):
    (path := tmp_path / "mac").write_bytes((INPUTS / name).read_bytes().replace(b"\n", b"\r"))
    kind = name.split("/")[0]
    with pytest.raises(
        rae.PytreeraeWarning if kind == "text" else rae.InputError, match="CR alone"
    ):
        reading(kind, path)


def test_an_archive_of_several_files_needs_a_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        archive.writestr("a.txt", "one")
        archive.writestr("in/b.txt", "two")
    with pytest.raises(rae.InputError, match=r"a\.txt, in/b\.txt"):
        rae.read_lines(tmp_path / "both.zip")
    assert rae.read_lines(tmp_path / "both.zip/in/b.txt") == ["two"]


@pytest.mark.parametrize("method", ["STORED", "DEFLATED", "BZIP2", "LZMA"])
def test_any_damaged_byte_of_a_zip_is_refused_or_harmless(tmp_path, method):
    with zipfile.ZipFile(
        path := tmp_path / "a.zip", "w", getattr(zipfile, f"ZIP_{method}")
    ) as archive:
        archive.writestr("é.txt", "Rain.\n")
    assert rae.read_lines(path) == ["Rain."]
    content = path.read_bytes()
    for place in range(4, len(content)):
        path.write_bytes(content[:place] + b"\x9f" + content[place + 1 :])
        try:
            assert rae.read_lines(path) == ["Rain."]
        except rae.InputError as error:
            assert error.path == str(path)


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz", "zst"])
def test_each_compression_reads_from_a_file_and_from_a_pipe(kind, tmp_path, monkeypatch):
    with xopen(path := tmp_path / "packed", "wb", threads=0, format=kind) as file:
        file.write(b"Rain fell.\n")
    joined = path.read_bytes() * 2
    path.write_bytes(joined)
    assert rae.read_lines(path) == ["Rain fell."] * 2
    reading_end, writing_end = os.pipe()
    os.write(writing_end, joined)
    os.close(writing_end)
    with os.fdopen(reading_end) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert rae.read_lines("-") == ["Rain fell."] * 2
    for damaged in (joined[:-5], joined + b"x" * 500_000 + joined):
        path.write_bytes(damaged)
        with pytest.raises(rae.InputError, match="cut short or damaged"):
            rae.read_lines(path)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_each_compression_may_swell_only_so_far(pack, tmp_path, monkeypatch):
    monkeypatch.setattr("pytreerae.formats.archives._FREELY_UNPACKED_BYTES", 1000)
    (path := tmp_path / "packed").write_bytes(pack(b"\n" * 500_000))
    with pytest.raises(rae.InputError, match="200 times its size"):
        rae.read_lines(path)


def test_other_files_are_named_for_what_they_are(tmp_path):
    with zipfile.ZipFile(tmp_path / "c", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("xl/workbook.xml", "")
    for name, cause in [("c", "as CSV"), ("d\0", "holds a NUL")]:
        with pytest.raises(rae.InputError, match=cause):
            rae.read_lines(tmp_path / name)


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="reads /proc")
def test_a_reader_that_is_dropped_in_a_cycle_closes_its_file_quietly():
    gc.collect()
    before = len(list(Path("/proc/self/fd").iterdir()))
    cycle = [source.read_chunks(INPUTS / "text/latin1.txt")]
    cycle.append(cycle)
    next(cycle[0])
    file = cycle[0].gi_frame.f_locals["stream"].raw
    gc.collect()  # which moves the file ahead of its reader, to be finalised first
    del cycle, file
    gc.collect()
    assert len(list(Path("/proc/self/fd").iterdir())) == before
