import pytest

import pytreerae as rae
from pytreerae.formats.table import scan_table

ROWS = [["1", 'He said "no", twice.'], ["0", "Two lines; one cell"]]


def read(tmp_path, content, name="table", columns=("label", "text"), may_be_cut=()):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [row.cells for row in scan_table(tmp_path / name, columns, may_be_cut)]


@pytest.mark.parametrize(
    "content",
    [
        'label\ttext\n1\tHe said "no", twice.\n0\tTwo lines; one cell',
        'label,text\r\n1,"He said ""no"", twice."\r\n0,"Two lines;\r\none cell"\r\n',
        '\ufeffLabel;TEXT;\n1;"He said ""no"", twice.";\n;;\n\n0;"Two lines; one cell";\n',
        'sep=;\nReviews, by text\n\n Text ;id;"label"\n"He said ""no"", twice.";7;1\n"Two lines; one cell";8;0\n',
        'label\ttext\n1\t"He said ""no"", twice."\n\t\n0\t"Two lines;\none cell"\n'.encode(
            "utf-16"
        ),
        'label, text\r1, "He said ""no"", twice."\r0, Two lines; one cell\r',
        'label\ttext\n1\tHe said "no", twice.\nlabel\ttext\n0\tTwo lines; one cell\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_a_quote_in_plain_tsv_swallows_no_rows(tmp_path):
    assert read(tmp_path, 'label\ttext\n1\t"Open\n0\tclosed"\n') == [
        ["1", '"Open'],
        ["0", 'closed"'],
    ]


def test_one_column_and_rows_cut_short(tmp_path):
    assert read(tmp_path, "text\nred, green; blue\n", columns=["text"]) == [["red, green; blue"]]
    assert read(tmp_path, 'text\n"red, green"\n', "a.csv", ["text"]) == [["red, green"]]
    assert read(tmp_path, "text\tlabel\nred\n", may_be_cut=["label"]) == [["", "red"]]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("Title\nclass,text\n1,a\n", 2, "no column 'label'; the columns are 'class', 'text'"),
        ("label,text\n1,a\n0,b, c\n", 3, "3 cells, but the header has 2"),
        ("label,text\n1,a\n0\n", 3, "ends before its column 'text'"),
        ('label,text\n1,a\n0,"b\n1,c\n', 3, "not closed"),
        ("label,text,Text\n1,a,b\n", 1, "two columns are named 'text'"),
        ("\n\n", None, "empty"),
    ],
)
def test_a_broken_table_is_refused_at_its_line(tmp_path, content, line, cause):
    with pytest.raises(rae.InputError, match=cause) as caught:
        read(tmp_path, content)
    assert caught.value.line == line
