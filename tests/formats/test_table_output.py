"""A table that is written reads back the same."""

import csv

import pytest

import pytreerae as rae
from pytreerae.formats.table_output import type_of, write_table
from pytreerae.jobs.inputs import TreeReader

TEXTS = ['"Quoted"', "=1+1", "a,b;c\td", 'ends in \\"', "-5", "", "@home", "é \r next"]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.jsonl", "t.parquet", "t"])
def test_texts_come_back(name, tmp_path):
    write_table(tmp_path / name, {"row": int, "text": str}, enumerate(TEXTS))
    texts = TreeReader().texts(tmp_path / name)
    assert list(texts) == [text.replace("\r", " ") for text in TEXTS]


def test_a_spreadsheet_would_run_no_cell(tmp_path):
    write_table(tmp_path / "t.csv", {"=a": str}, [["=1+1"], ["+A1"], ["-1.5"], ["-1+A1"], [-2]])
    cells = [cell for (cell,) in csv.reader((tmp_path / "t.csv").read_text().splitlines())]
    assert cells == [" =a", " =1+1", " +A1", "-1.5", " -1+A1", "-2"]


def test_a_first_quote_far_down_in_tsv_comes_back(tmp_path):
    write_table(tmp_path / "t.tsv", {"text": str}, [["a"]] * 50_001 + [['say "b"']])
    assert list(TreeReader().texts(tmp_path / "t.tsv"))[-1] == 'say "b"'


def test_parquet_keeps_the_types_that_a_whole_column_has(tmp_path):
    columns = {"a": [1, None], "b": [1, 2.5], "c": [1, ["x"]], "d": [2**70, 1], "e": [True, None]}
    types = {name: type_of(values) for name, values in columns.items()}
    write_table(tmp_path / "t.parquet", types, zip(*columns.values(), strict=True))
    _, last = TreeReader().records(tmp_path / "t.parquet")
    assert last == {"a": None, "b": 2.5, "c": '["x"]', "d": "1", "e": None}


def test_a_workbook_is_not_written(tmp_path):
    with pytest.raises(rae.UsageError, match=r"written as \.csv"):
        write_table(tmp_path / "t.xlsx", {"text": str}, [])
