import pytest
from support import INPUTS

import pytreerae as rae
from pytreerae.formats.table import scan_table

REPORTED = INPUTS / "reported/tables"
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
        ("text\tlabel\na\t1\tnote\nb\t0\tnote\n", 2, "name every column"),
        ('{"text": "a", "label": 1}\n{"label": 1}\n', 2, "no column 'text'"),
        ('{"text": "a", "label": 1}\n{"text": "a\n', 2, "one JSON object on each line"),
        ('[{"text": "a", "label": 1}]', 1, "no array"),
        ('{"text": "a", "text": "b", "label": 1}', 1, "two columns are named 'text'"),
        ('{"text": "a\\ud800", "label": 1}', 1, "no character"),
        ('{"text": ["a"], "label": 1}', 1, "'text' must be one value"),
        ("__label__a one\n__label__a __label__b two\n", 2, "'label' must be one value"),
    ],
)
def test_a_broken_table_is_refused_at_its_line(tmp_path, content, line, cause):
    with pytest.raises(rae.InputError, match=cause) as caught:
        read(tmp_path, content)
    assert caught.value.line == line


def reported(name, columns=("text", "label")):
    return [row.cells for row in scan_table(REPORTED / name, columns)]


@pytest.mark.parametrize("name", ["r_rownames.tsv", "rows.jsonl", "fasttext.txt"])
def test_other_tools_tables_read_like_csv(name):
    assert reported(name) == reported("clean.csv")
    assert reported(name, ["text"]) == reported("clean.csv", ["text"])


@pytest.mark.parametrize(
    "content",
    [
        '"label" "text"\n"1" 1 "He said \\"no\\", twice."\n"2" 0 "Two lines;\none cell"\n',
        '"label"\t"text"\n"x"\t1\t"He said \\"no\\", twice."\n"y"\t0\t"Two lines; one cell"\n',
        'label\ttext\n7\t1\tHe said "no", twice.\n3\t0\tTwo lines; one cell\n',
        'label\ttext\t\n1\t1\tHe said "no", twice.\t\n2\t0\tTwo lines;\xa0one cell\t\n',
        'label,text\r\r\n1,"He said ""no"", twice."\r\r\n0,Two lines; one cell\r\r\n',
        '{"Label": 1, "text": "He said \\"no\\", twice.", "x": {}}\n\n{"text": "Two lines;\\r\\none cell", "label": "0"}',
        'He said "no", twice. __label__1\n__label__0\tTwo lines; one cell\n',
    ],
)
def test_a_table_reads_the_same_whichever_tool_wrote_it(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_a_row_with_no_text_keeps_its_place(tmp_path):
    assert [bool(text) for (text,) in reported("one_column_blank.csv", ["text"])] == [1, 0, 1, 1]
    for content in (
        "text\na\n\nText\n\n",
        "id,text\n1,a\n,\n2,Text\n,\n",
        '{"text": "a"}\n{"text": null}\n{"text": "Text"}',
    ):
        assert read(tmp_path, content, columns=["text"]) == [["a"], [""], ["Text"]]
    assert read(tmp_path, 'text\n""\na\n""\n', columns=["text"]) == [[""], ["a"], [""]]
    (path := tmp_path / "pairs").write_text("a,b\n,\nx,y\n,\n")
    assert list(scan_table(path, ["a", "b"], keep_empty=True)) == [(2, ["", ""]), (3, ["x", "y"])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,label\na,1\nTotal,1\n", "line 3: .*footer"),
        ("text,label\n,-\na,1\n", "line 2: .*nothing"),
    ],
)
def test_a_row_that_seems_to_be_no_data_is_read_with_a_warning(tmp_path, content, cause):
    with pytest.warns(rae.PytreeraeWarning, match=cause):
        assert len(read(tmp_path, content)) == 2


def test_plain_lines_are_texts_but_a_table_with_other_names_is_not(tmp_path):
    with pytest.warns(rae.PytreeraeWarning, match="each of its lines is read as one text"):
        assert reported("plain_lines.txt", ["text"]) == reported("clean.csv", ["text"])
    for content in (
        "sentence\nRain fell.\n",
        "the whole review,stars\nRain fell.,1\n",
        "a b c\td\ne\tf\n",
    ):
        with pytest.raises(rae.InputError, match="put 'text' on a line above them"):
            read(tmp_path, content, columns=["text"])


def test_names_match_however_their_words_are_parted(tmp_path):
    assert reported("header_with_spaces.tsv", ["text_a", "text_b"])[0] == [
        "the soup was lovely and warm",
        "awful bread and bad coffee",
    ]
    assert read(tmp_path, "Text.A,textB\na,b\n", columns=["text_b", "text_a"]) == [["b", "a"]]
    assert read(tmp_path, "Text A,text_a\na,b\n", columns=["text_a"]) == [["b"]]


def test_a_record_may_lack_its_label_unless_all_do(tmp_path):
    content = '{"text": "a"}\n{"text": "b", "label": NaN}\n'
    assert read(tmp_path, content, may_be_cut=["label"]) == [["", "a"], ["", "b"]]
    with pytest.raises(rae.InputError, match="no column 'label'; the columns are 'text', 'class'"):
        read(tmp_path, '{"text": "a", "class": 1}', may_be_cut=["label"])
