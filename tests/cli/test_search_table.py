"""`search --table` shows each hit's own columns."""

import json
from pathlib import Path

import pytest
from support import command_lines, run_command

TICKETS = (
    "Open tickets,,\n"
    "id,body,note\n"
    '7,The dog ran.,"two\nlines\tand a tab"\n'
    ",,\n"
    "8,,no text\n"
    "9,A cat slept.,Zoë\n"
)
QUERIES = b"A cat slept.\n\nThe dog ran.\n"


@pytest.fixture
def search(semantic_path, tmp_path, monkeypatch):
    """The start of a command that searches the vectors of tickets.csv."""
    monkeypatch.chdir(tmp_path)
    Path("tickets.csv").write_text(TICKETS, encoding="utf-8")
    run_command("encode", semantic_path, "tickets.csv", "--text-column", "body", "-o", "v.npy")
    return ["search", semantic_path, "v.npy", "-k", 1]


def test_a_hit_has_the_cells_of_the_row_that_was_encoded(search):
    command = [*search, "-", "--table", "tickets.csv", "--text-column", "body"]
    result = run_command(*command, stdin=QUERIES)
    assert result.stdout.splitlines() == [
        "2\t1.0000\t9\tA cat slept.\tZoë",
        "",
        "0\t1.0000\t7\tThe dog ran.\ttwo lines and a tab",
    ]
    assert "no header" not in result.stderr
    found = list(map(json.loads, command_lines(*command, "--json", "--decode", stdin=QUERIES)))
    assert found[1]["records"] == [] and found[2]["texts"] == ["The dog ran."]
    assert found[2]["records"] == [
        {"id": "7", "body": "The dog ran.", "note": "two\nlines\tand a tab"}
    ]


def test_the_column_also_serves_queries_in_a_table(search):
    lines = command_lines(*search, "tickets.csv", "--table", "tickets.csv", "--text-column", "body")
    assert [line[:1] for line in lines] == ["0", "", "2"]


def test_records_that_differ_in_their_names_keep_their_columns(search):
    records = [{"a": 1}, {}, {"b": [True, "é"], "a": None}]
    Path("t.jsonl").write_text("".join(json.dumps(r | {"c": "x"}) + "\n" for r in records))
    lines = command_lines(*search, "-", "--table", "t.jsonl", stdin=QUERIES)
    assert lines == ['2\t1.0000\t\tx\t[true, "é"]', "", "0\t1.0000\t1\tx\t"]


@pytest.mark.parametrize("rows", [0, 2, 4])
def test_a_table_of_another_length_is_refused(search, rows):
    Path("other.csv").write_text("id,text\n" + "1,a\n" * rows)
    result = run_command(*search, "-", "--table", "other.csv", stdin=QUERIES, status=1)
    assert f"other.csv: it has {rows} rows, but v.npy has 3 vectors" in result.stderr
    assert not result.stdout
