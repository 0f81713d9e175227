"""When a row's text is reworded, its offsets follow their words, or there is no new row."""

import csv
import io
import json

import pytest

from pytreerae.formats.whole_rows import scan_whole_rows

TEXT = "Anna cancelled the order from Amazon."
PASSIVE = "The order from Amazon was cancelled by Anna."
SHAPES = {
    "spaCy": lambda start, end: {"entities": [[start, end, "ORG"]]},
    "label first": lambda start, end: {"label": [["ORG", start, end]]},
    "bare": lambda start, end: {"target": [start, end]},
    "objects": lambda start, end: {"spans": [{"start": start, "end": end, "text": "Amazon"}]},
    "doccano": lambda start, end: {"x": [{"id": 1, "start_offset": start, "end_offset": end}]},
    "camel case": lambda start, end: {"x": [{"BeginOffset": start, "EndOffset": end}]},
    "Label Studio": lambda start, end: {"result": [{"value": {"start": start, "end": end}}]},
    "length": lambda start, end: {"x": [{"offset": start, "length": end - start}]},
    "SQuAD": lambda start, _: {"answers": {"text": ["Amazon"], "answer_start": [start]}},
    "lists": lambda start, end: {"x": {"start": [start], "end": [end]}},
    "columns": lambda start, end: {"term": "Amazon", "from": start, "to": end},
    "quoted": lambda start, _: {"B": "Amazon", "B-offset": start},
    "string": lambda start, end: {"slots": f"{start}:{end}:shop"},
}


def as_json(record):
    return json.dumps(record) + "\n"


def as_csv(record):
    """Without a header. A list is spelt as pandas spells it."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(record.values())
    return line.getvalue()


@pytest.fixture(params=[as_json, as_csv])
def write(request):
    return request.param


@pytest.fixture
def row_of(write, tmp_path):
    def read(others, text=TEXT):
        record = {"text": text, **others}
        header = ",".join(record) + "\n" if write is as_csv else ""
        (tmp_path / "table").write_text(header + write(record))
        return list(scan_whole_rows(tmp_path / "table", "text", "out", None, False))[-1]

    return read


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_span_follows_its_words(shape, row_of, write):
    assert TEXT[30:36] == PASSIVE[15:21] == "Amazon"
    row = row_of(shape(30, 36))
    assert row.has_spans()
    assert row.reworded(PASSIVE) == write({"text": PASSIVE, **shape(15, 21)})
    for loses_them in ("Anna cancelled it.", "Amazonia was cancelled.", "Amazon and Amazon."):
        assert row.reworded(loses_them) is None


def test_offsets_count_the_spaces_that_reading_drops(row_of, write):
    row = row_of({"entities": [[32, 38, "ORG"]]}, "\xa0\xa0" + TEXT)
    assert row.reworded(PASSIVE) == write({"text": PASSIVE, "entities": [[15, 21, "ORG"]]})


@pytest.mark.parametrize(
    "others",
    [
        {"entities": [[30, 35, "ORG"]]},
        {"entities": [[5, 6, "ORG"]]},
        {"entities": [[300, 306, "ORG"]]},
        {"spans": [{"start": 30, "end": 36, "token_start": 5, "token_end": 5}]},
        {"pieces": ["Anna", "cancelled", "the", "order", "from", "Amazon", "."]},
        {"ner_tags": [1, 0, 0, 0, 0, 3, 0]},
        {"tags": "B-PER O O O O B-ORG"},
    ],
    ids=["end included", "tokens", "outside", "Prodigy", "words", "numbered tags", "BIO"],
)
def test_what_cannot_be_moved_gets_no_new_row(others, row_of):
    assert row_of(others).reworded(PASSIVE) is None


def test_other_numbers_and_lists_stay(row_of, write):
    others = {
        "start": 1700000000,
        "end": 1700000060,
        "start_time": 5,
        "end_time": 14,
        "votes": [3, 7],
        "tags": ["shop", "refund"],
        "entities": [],
        "note": "[see 5-14]",
        "relations": [{"from_id": 1, "to_id": 2}],
    }
    row = row_of(others)
    assert not row.has_spans()
    assert row.reworded(PASSIVE) == write({"text": PASSIVE, **others})
