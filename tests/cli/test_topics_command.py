"""`topics`, from sentences or stored vectors, to a page or a table."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, command_lines, run_command

import pytreerae as rae
from pytreerae.jobs import topics
from pytreerae.jobs.inputs import TreeReader

TEXTS = [
    *(f"The {person} polished the violin." for person in ("baker", "sailor", "poet")),
    "",
    *(f"{name} waited near the river." for name in ("Ada", "Hiro")),
]


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "tests/released/5e370ce/semantic.safetensors", "model")
    rows = [f"{row + 7},x,{text}\n" for row, text in enumerate(TEXTS)]
    Path("t.csv").write_text("".join(["id,Topic,body\n", *rows]))
    Path("lines").write_text("\n".join(TEXTS))
    model = rae.load("model")
    np.save("v.npy", model.encode(TEXTS))
    np.save("half.npy", model.encode(TEXTS, part="meaning").astype(np.float16))
    return model


def run(arguments, **options):
    return run_command("topics", "model", "-k", 2, *arguments.split(), **options)


@pytest.mark.parametrize("given", ["v.npy", "half.npy --table t.csv --text-column body"])
def test_stored_vectors_give_the_topics_of_their_texts(given):
    expected = command_lines("topics", "model", "lines", "-k", 2, "--json")
    assert [sorted(json.loads(line)["rows"]) for line in expected] == [[0, 1, 2], [4, 5]]
    found = run(f"{given} --json").stdout.splitlines()
    for line, expected_line in zip(found, expected, strict=True):
        assert sorted(json.loads(line)["nearest"]) == sorted(json.loads(expected_line)["nearest"])


def test_python_takes_stored_vectors_too(model):
    found = model.topics(TEXTS, 2, vectors="v.npy")
    assert [sorted(topic.rows) for topic in found] == [[0, 1, 2], [4, 5]]
    with pytest.raises(rae.UsageError, match="6 vectors for 2 sentences"):
        model.topics(TEXTS[:2], vectors=np.load("v.npy"))


@pytest.mark.parametrize("given", ["-", "v.npy --table t.csv"])
def test_each_row_keeps_its_cells_and_gets_its_topic(given):
    arguments = f"{given} --text-column body -o out.parquet -o out.html --title A&B"
    assert not run(arguments, stdin=Path("t.csv").read_text()).stdout
    records = list(TreeReader().records("out.parquet"))
    assert list(records[0]) == "row id Topic body topic_2 topic_name topic_cosine".split()
    assert [record["body"] for record in records] == TEXTS
    assert [record["topic_2"] for record in records] == [1, 1, 1, None, 2, 2]
    page = Path("out.html").read_text(encoding="utf-8")
    assert "<h1>A&amp;B</h1>" in page and "5 texts in 2 topics" in page
    assert re.findall('class="name" dir="auto">(.*?)<', page) == [
        records[row]["topic_name"] for row in (0, 4)
    ]


def test_a_table_of_lines_keeps_a_blank_one_in_its_place():
    run("v.npy -o out.tsv")
    assert list(TreeReader().texts("out.tsv")) == TEXTS


def test_a_page_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(topics, "_MOST_SHOWN_TEXTS", 3)
    monkeypatch.setattr(topics, "_MOST_MAPPED_TOPICS", 1)
    run("lines -o out.html")
    page = Path("out.html").read_text(encoding="utf-8")
    assert "an even sample of 3. The map has the 1 largest" in page and "Topics in lines" in page
    run("- -o out.html", stdin="\n")
    assert "0 texts in 0 topics" in Path("out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("half.npy", "hold no text; name what they were encoded from by --table"),
        ("v.npy --table short", "short: it has 1 rows, but v.npy has 6 vectors"),
        ("lines --table out.csv", "to write a table, pass -o out.csv"),
        ("v.npy --table t.csv -o t.csv", "also an input"),
        ("lines -o out.xlsx", "written as .csv"),
    ],
)
def test_mistakes_are_named(arguments, message):
    Path("short").write_text("One line.\n")
    assert message in run(arguments, status=1).stderr
