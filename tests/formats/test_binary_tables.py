"""Parquet files and workbooks read as the same table in CSV does."""

import datetime
import decimal
import json
import sys
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from support import ROOT, run_command

import pytreerae as rae
from pytreerae.formats.pair_labels import read_pairs
from pytreerae.formats.table import scan_table
from pytreerae.formats.whole_rows import scan_whole_rows
from pytreerae.jobs.inputs import TreeReader

MODEL = ROOT / "tests/released/5e370ce/semantic.safetensors"
ROWS = [["id", "Text", "label"], [1, " My card\nis lost. ", "card"], [2, None, "x"], [3, "é?", 7]]
TEXTS = ["My card is lost.", "", "é?"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_parquet(name, **columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), name, row_group_size=2)


def write_book(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(name)


@pytest.fixture(params=["t.parquet", "t.xlsx", "parquet.csv", "book"])
def table(request):
    if "parquet" in request.param:
        texts = [row[1] for row in ROWS[1:]]
        write_parquet(request.param, id=[1, 2, 3], Text=texts, label=["card", "x", "7"])
    else:
        write_book(request.param, tickets=ROWS)
    return request.param


def texts_of(path, **options):
    return list(TreeReader(**options).texts(path))


def test_columns_and_records_are_read_whatever_the_name(table):
    assert texts_of(table) == TEXTS
    assert texts_of(table, text_column="ID") == ["1", "2", "3"]
    rows = scan_table(table, ["label", "text", "label"], optional="id")
    assert [row.cells for row in rows][2] == ["7", "é?", "7", "3"]
    records = list(TreeReader().records(table))
    assert [str(record["id"]) for record in records] == ["1", "2", "3"]
    assert records[0]["Text"] == " My card\nis lost. "
    with pytest.raises(rae.InputError, match=r"no column 'body'; .*'Text', 'label'; name one by"):
        texts_of(table, text_column="body")


def test_encode_gives_the_vectors_of_the_texts(table):
    Path("lines").write_text("\n".join(TEXTS), encoding="utf-8")
    run_command("encode", MODEL, table, "-o", "table.npy")
    run_command("encode", MODEL, "lines", "-o", "lines.npy")
    assert Path("table.npy").read_bytes() == Path("lines.npy").read_bytes()
    assert "also an input" in run_command("encode", MODEL, table, "-o", table, status=1).stderr


def test_whole_rows_become_text(table):
    *_, last = rows = list(scan_whole_rows(table, "text", "out.csv", None, False))
    assert rows[0].as_read() == "id,Text,label\n" and last.reworded("a, b") == '3,"a, b",7\n'
    *_, last = scan_whole_rows(table, "text", "out.jsonl", None, False)
    assert json.loads(last.reworded("new"))["Text"] == "new"
    with pytest.raises(rae.UsageError, match=r"name a \.csv"):
        list(scan_whole_rows(table, "text", "out.xlsx", None, False))


def test_a_text_with_offsets_is_not_shifted():
    write_parquet("t", text=["@bob is here", "@ann"], start=[1, None], end=[4, None])
    rows = [row.as_read() for row in scan_whole_rows("t", "text", "out.csv", None, False)]
    assert rows[1:] == ["@bob is here,1,4\n", " @ann,,\n"]


def test_a_cut_file_is_refused(table):
    Path(table).write_bytes(Path(table).read_bytes()[:-40])
    with pytest.raises(rae.InputError, match="damaged"):
        texts_of(table)


def test_an_absent_extra_is_named(table, monkeypatch):
    for module in ("pyarrow", "python_calamine"):
        monkeypatch.setitem(sys.modules, module, None)
    extra = "parquet" if "parquet" in table else "excel"
    with pytest.raises(rae.InputError, match=rf"{table}: .*install the extra, pytreerae\[{extra}]"):
        texts_of(table)


def test_pairs_are_read():
    write_parquet("p", text_a=["a", "b"], text_b=["c", "d"], label=[True, False])
    write_book("x", pairs=[["text_a", "text_b", "label"], ["a", "c", True], ["b", "d", False]])
    Path("c").write_text("text_a,text_b,label\na,c,1\nb,d,0\n")
    assert read_pairs("p") == read_pairs("x") == read_pairs("c")


def test_parquet_values_of_every_type():
    write_parquet(
        "t",
        text=[b"caf\xc3\xa9", None, b"\xff"],
        score=[0.5, float("nan"), None],
        when=pyarrow.array([1, None, None], pyarrow.timestamp("ns")),
        price=[decimal.Decimal("1.50"), None, None],
        tags=[[{"a": 1}], None, None],
        kind=pyarrow.array(["a", None, "a"]).dictionary_encode(),
    )
    assert texts_of("t", text_column="score") == ["0.5", "", ""]
    assert texts_of("t", text_column="kind") == ["a", "", "a"]
    records = TreeReader().records("t")
    assert list(next(records).values()) == [
        *("café", 0.5, "1970-01-01 00:00:00.000000001", "1.50", [{"a": 1}], "a")
    ]
    assert set(next(records).values()) == {None}
    with pytest.raises(rae.InputError, match="line 3: 'text' holds bytes that are not UTF-8"):
        next(records)
    with pytest.raises(rae.InputError, match="line 1: 'tags' must be one value"):
        texts_of("t", text_column="tags")


def test_a_sheet_is_read_as_people_lay_it_out():
    values = [0.1 + 0.2, 123456789012, True, datetime.datetime(2024, 2, 1, 9, 30), "a\r\nb"]
    rows = [[], [None, "Report"], [], [None, "id", "text"], *([None, 1, v] for v in values)]
    write_book("b.xlsx", notes=[["Read me"]], empty=[], hidden=[["text"], ["no"]], data=rows)
    assert list(scan_table("b.xlsx", ["text"])) == [
        *((5, ["0.3"]), (6, ["123456789012"]), (7, ["TRUE"])),
        *((8, ["2024-02-01 09:30:00"]), (9, ["a b"])),
    ]


def test_a_sheet_can_be_named_and_others_are_not_lost_in_silence():
    write_book("b.xlsx", May=[["text"], ["a"]], June=[["text"], ["b"]])
    with pytest.warns(rae.PytreeraeWarning, match="'May' was read, and not 'June'"):
        assert texts_of("b.xlsx") == ["a"]
    assert texts_of("b.xlsx/june") == ["b"]
    with pytest.raises(rae.InputError, match="no such sheet; the sheets are 'May', 'June'"):
        texts_of("b.xlsx/July")
    write_book("empty.xlsx", sheet=[])
    with pytest.raises(rae.InputError, match="the table is empty"):
        texts_of("empty.xlsx")


def test_what_is_not_a_plain_file_is_refused():
    write_parquet("t.parquet", text=["a"])
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.write("t.parquet")
    with pytest.raises(rae.InputError, match=r"a Parquet file, .* no pipe or archive"):
        texts_of("t.zip")


@pytest.mark.parametrize(
    ("name", "content", "records"),
    [
        ("t.csv", "Title\nid,body,id,\n1,a,2,\n", [{"id": "1", "body": "a", "id_2": "2"}]),
        ("t.jsonl", '{"n": 1, "o": {"x": [2.5]}}\n', [{"n": 1, "o": {"x": [2.5]}}]),
        ("t.txt", "One line.\n\nMore.\n", [{"text": "One line."}, {"text": ""}, {"text": "More."}]),
    ],
)
def test_records_need_no_column_of_text(name, content, records):
    Path(name).write_text(content)
    assert list(TreeReader().records(name)) == records
