"""`passages`, from files and folders to a table."""

import gzip
from pathlib import Path

import pytest
from support import run_command

from pytreerae.jobs.inputs import TreeReader

FILES = {
    "a.txt": "\ufeffCafé one.\r\n\r\nTwo.\r\n".encode(),
    "b/c.md.gz": gzip.compress(b"# *Three*\n"),
    "b/d.HTM": '<meta charset="iso-8859-1"><p>“Four”'.encode("cp1252"),
    "b/e.html": '<meta charset="windows-1252"><p>Fivé'.encode(),
    "b/empty.txt": b"",
    "b/photo.jpg": b"\xff\xd8",
    ".git/f.txt": b"Hidden.",
}


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path("notes", name).parent.mkdir(parents=True, exist_ok=True)
        Path("notes", name).write_bytes(content)


def rows_of(path):
    return [tuple(record.values()) for record in TreeReader().records(path)]


@pytest.mark.parametrize("table", ["t.jsonl", "t.parquet"])
def test_a_folder_becomes_a_table(table):
    said = run_command("passages", "notes", "notes/a.txt", "--size", 10, "-o", table).stderr
    assert [(Path(file).as_posix(), *rest) for file, *rest in rows_of(table)] == [
        ("notes/a.txt", 0, 9, "Café one."),
        ("notes/a.txt", 13, 17, "Two."),
        ("notes/b/c.md.gz", 3, 8, "Three"),
        ("notes/b/d.HTM", 30, 36, "“Four”"),
        ("notes/b/e.html", 32, 36, "Fivé"),
    ]
    assert "1 .jpg" in said and "empty.txt" in said and "5 passage(s) from 4 file(s)" in said


def test_a_page_is_known_in_a_pipe():
    done = run_command("passages", "-", "-o", "-", stdin="<!DOCTYPE html><p>Hi.")
    assert done.stdout == "file\tstart\tend\ttext\n-\t18\t21\tHi.\n"


def test_a_file_that_is_not_text_is_refused_or_skipped_whole():
    Path("notes/z.txt").write_bytes(b"Fine.\n\ncaf\xe9\n")
    said = run_command("passages", "notes", "-o", "t.csv", status=1).stderr
    assert "z.txt, line 3: not UTF-8" in said and not Path("t.csv").exists()
    said = run_command("passages", "notes", "-o", "t.csv", "--skip-invalid").stderr
    assert "z.txt, line 3" in said and "z.txt" not in Path("t.csv").read_text(encoding="utf-8")
    run_command("passages", "notes/z.txt", "-o", "t.csv", "--encoding", "cp1252")
    assert rows_of("t.csv") == [("notes/z.txt", "0", "11", "Fine. café")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("notes -o notes/a.txt", "also an input"),
        ("notes -o t.xlsx", "written as .csv"),
        ("absent -o t.csv", "absent: cannot be read"),
        ("bare -o t.csv", "no .txt, .md or .html file"),
        ("notes/b/empty.txt -o t.csv", "there is no text"),
    ],
)
def test_mistakes_are_named(arguments, message):
    Path("bare").mkdir()
    assert message in run_command("passages", *arguments.split(), status=1).stderr
    assert not Path("t.csv").exists() and Path("notes/a.txt").read_bytes() == FILES["a.txt"]
