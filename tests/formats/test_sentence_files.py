"""A table of sentences reads by its column, and prose as its lines, with or without a name."""

import gzip

import pytest
from support import INPUTS

import pytreerae as rae
from pytreerae.formats.sentence_files import SentenceFile

TEXTS = ['My card is late, and "lost" too.', "", "How do I change my PIN?"]
CSV = 'id,text\n1,"My card is late, and ""lost"" too."\n2,\n3,"How do I\nchange my PIN?"\n'
TSV = 'text\tid\nMy card is late, and "lost" too.\t1\n\t2\nHow do I change my PIN?\t3\n'
JSON_LINES = (
    '{"id": 1, "text": "My card is late, and \\"lost\\" too."}\n'
    '{"text": null}\n{"text": "How do I\\nchange my PIN?"}\n'
)
TABLES = {
    "csv": CSV,
    "tsv": TSV,
    "json lines": JSON_LINES,
    "Excel": "\ufeff" + CSV.replace("id,text", "ID,Text").replace("\n", "\r\n") + ",\r\n,\r\n",
    "Excel's Unicode text": TSV.replace("\n", "\r\n").encode("utf-16"),
    "semicolons": "sep=;\n" + CSV.replace(",", ";").replace("late;", "late,"),
    "title": "Tickets of May,\n,\n" + CSV,
    "spaces": CSV.replace(",text", ", text").replace(',"', ', "'),
    "old Mac": TSV.replace("\n", "\r"),
    "pandas": CSV.replace("id,", ","),
    "packed": gzip.compress(CSV.encode()),
}


@pytest.fixture
def read(tmp_path):
    def texts_of(content, name="input", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(SentenceFile(tmp_path / name, **options).texts())

    return texts_of


@pytest.mark.parametrize("name", ["rows.CSV", "rows.txt", "rows"])
@pytest.mark.parametrize("form", TABLES)
def test_a_table_reads_by_its_text_column(read, form, name):
    assert read(TABLES[form], name) == TEXTS


@pytest.mark.parametrize("name", ["rows.csv", "rows.txt"])
@pytest.mark.parametrize("table", [CSV, TSV, JSON_LINES], ids=["csv", "tsv", "json lines"])
def test_another_column_must_be_named(read, table, name):
    table = table.replace("text", "body")
    assert read(table, name, text_column="body") == TEXTS
    assert read(table, name, as_lines=True) == table.splitlines()
    for column in (None, "bdy"):
        with pytest.raises(rae.InputError, match=r"the columns are .*'body'.*`text_column`"):
            read(table, name, text_column=column)


@pytest.mark.parametrize(
    "prose",
    [
        "Call, text, or email us.\nRed, green, and blue.\n",
        "Call, text, email\nred, green, blue\n",
        "Yes, please\nNo, I would rather not\n",
        "Hello,world\nGoodbye,moon\n",
        "text\nimage\nsound\n",
        "text\tA written or printed work.\nimage\tA picture of a thing.\n",
        "Alice\tHello there\nBob\tHow are you today?\n",
        "Alice\tHi\nBob\tHow are you today, my friend?\nAlice\tVery well, thank you.\n",
        "1\tThe dog ran home.\n2\tThe cat slept all day.\n",
        "\tIndented, as a paragraph is.\n\tAnd so is this one.\n",
        'He wrote, "wait\nand then, he left.\n',
        "It costs 1,000.\nA header may be\nid,text\nor anything else.\n",
        '{"a": 1}\nis an object.\n',
        "{name} has arrived.\n[1] A note.\n",
    ],
)
def test_prose_with_commas_and_tabs_reads_as_lines(read, prose):
    assert read(prose, "notes.txt") == prose.splitlines()


def test_no_part_of_messy_text_looks_like_a_table(read):
    lines = rae.read_lines(INPUTS / "messy.txt")
    for start in range(len(lines) - 1):
        assert read("\n".join(lines[start:]) + "\n", "notes.txt") == lines[start:]


def test_one_column_keeps_its_blank_rows(read):
    assert read('text\n"a, b"\n\nc\n', "rows.csv") == ["a, b", "", "c"]
    assert read("body\na, b\n", "rows.txt", text_column="body") == ["a, b"]
    with pytest.warns(rae.PytreeraeWarning, match="line 1: this was read as a header"):
        assert read("text\na, b\n") == ["a, b"]


def test_one_column_from_a_spreadsheet_that_uses_semicolons(read):
    content = 'text\r\nLate, and lost.\r\n"Late; ""lost"""\r\n'
    assert read(content, "rows.csv") == ["Late, and lost.", 'Late; "lost"']
    with pytest.raises(rae.InputError, match="2 cells, but the header has 1"):
        read("text\nLate,1\nLost,0\n", "rows.csv")


def test_a_table_with_no_sentences_is_refused_without_a_name(read):
    with pytest.raises(rae.InputError, match="the columns are 'id', 'label'"):
        read("id,label\n1,card\n2,pin\n")


def test_an_empty_row_among_several_columns_is_no_record(read):
    with pytest.warns(rae.PytreeraeWarning, match="line 3: the first of 2 empty row"):
        assert read(CSV.replace("2,\n", ",\n \n2,\n"), "rows.csv") == TEXTS


def test_plain_lines_may_go_beside_a_table_whose_column_is_named(read):
    with pytest.warns(rae.PytreeraeWarning, match="no header with 'body'"):
        assert read("Rain fell.\n", text_column="body") == ["Rain fell."]


def test_a_long_text_is_not_refused(read):
    assert read(f"id,text\n1,{'a ' * 30_000}b\n") == ["a " * 30_000 + "b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.jsonl", '"A sentence."\n'),
        ("rows", '[{"text": "a"}, {"text": "b"}]'),
        ("rows", '[\n  {\n    "text": "a"\n  }\n]\n'),
    ],
)
def test_other_json_is_refused(read, name, content):
    with pytest.raises(rae.InputError, match="one JSON object on each line"):
        read(content, name)
