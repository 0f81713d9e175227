"""Every command that reads sentences gives for a table what it gives for the table's texts."""

import json
import shutil
from pathlib import Path

import pytest
from support import INPUTS, ROOT, STORED, command_lines, run_command

import pytreerae as rae

TEXTS = [
    "My card never arrived, and I am cross.",
    "How do I change my PIN?",
    "I want to close my account.",
]
MODELS = {
    "MODEL": ROOT / "tests/released/5e370ce/semantic.safetensors",
    "PARSER": STORED / "v2-parser.safetensors",
    "ENCODER": STORED / "v2-sentence-encoder.safetensors",
    "LANGUAGE_MODEL": STORED / "v1-kn.safetensors",
}
COMMANDS = [
    "encode MODEL INPUT -o -",
    "topics MODEL INPUT -k 2 --json",
    "paraphrase MODEL INPUT --fallback copy",
    "reconstruct MODEL INPUT",
    "evaluate MODEL INPUT",
    "respond MODEL INPUT",
    "show INPUT --parser PARSER",
    "parse INPUT --parser PARSER",
    "search MODEL vectors.npy INPUT",
    "train INPUT --parser PARSER -o - -q --epochs 1 --hidden 64 --set word_size=8",
    "similarity train INPUT -o - -q",
    "similarity nearest ENCODER INPUT card --json",
    "rctm train INPUT --kind kn -o - -q",
    "rctm score LANGUAGE_MODEL INPUT",
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(INPUTS / "everyday", ".", dirs_exist_ok=True)
    Path("lines.txt").write_text("".join(text + "\n" for text in TEXTS))

    def run_line(line, **options):
        return run_command(*(MODELS.get(word, word) for word in line.split()), **options)

    return run_line


def comparable(output):
    """A model's file also records how long its training took."""
    if output[8:9] != b"{" or b"pytreerae" not in output:
        return output
    return output[8 + int.from_bytes(output[:8], "little") :]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_table_gives_what_its_texts_give(run, command):
    def output(arguments, **options):
        return comparable(run(command.replace("INPUT", arguments), **options).stdout_bytes)

    if "vectors.npy" in command:
        run("encode MODEL lines.txt -o vectors.npy")
    Path("other.csv").write_text(Path("tickets.csv").read_text().replace("text", "body"))
    expected = output("lines.txt")
    assert expected
    assert output("tickets.csv") == expected
    assert output("- --text-column body", stdin=Path("other.csv").read_bytes()) == expected
    refused = run(command.replace("INPUT", "other.csv"), status=1)
    assert "the columns are 'id', 'body', 'label'; name one by --text-column" in refused.stderr


def test_lines_can_be_asked_for(run):
    assert run("parse tickets.csv --lines --parser PARSER").stdout.count("# text") == 5
    assert "cannot go with" in run("parse tickets.csv --lines --text-column a", status=2).stderr


def test_no_sentence_runs_on_from_one_row(run):
    Path("rows.csv").write_text("id,text\n1,the dog\n2,ran\n")
    found = run("parse rows.csv --split --parser PARSER").stdout.splitlines()
    assert "# text = ran" in found and not any("dog ran" in line for line in found)


def test_a_fault_is_named_by_its_line_in_the_table(run):
    Path("rows.csv").write_text(f'id,text\n1,"Two\nlines."\n2,{"a " * 6000}\n')
    assert "rows.csv, line 4: " in run("parse rows.csv --parser PARSER", status=1).stderr


def test_nearest_gives_the_row_from_zero():
    table = INPUTS / "everyday/tickets.csv"
    (line,) = command_lines("similarity", "nearest", MODELS["ENCODER"], table, TEXTS[2], "--json")
    assert json.loads(line)["nearest"][0]["row"] == 2


def test_pairs_with_labels_under_another_name_are_refused(run):
    refused = run("train --pairs pairs_other_label.csv --init MODEL -o m", status=1)
    assert "'is_duplicate' seems to hold labels" in refused.stderr
    assert "pass --label-column is_duplicate, or --label-column ''" in refused.stderr


def test_the_column_of_labels_can_be_named(run):
    Path("pairs.csv").write_text("text_a,text_b,same\nThe dog ran.,The cat slept.,0\n")
    refused = run("train --pairs pairs.csv --label-column same --init MODEL -o m", status=1)
    assert "no like pairs" in refused.stderr
    with pytest.raises(rae.InputError, match="no like pairs"):
        rae.TreeRAE.train(
            [], pairs="pairs.csv", label_column="same", init=rae.load(MODELS["MODEL"])
        )


@pytest.mark.parametrize(
    "command",
    [
        "respond MODEL long.csv",
        "similarity nearest MODEL long.csv a",
        "similarity table MODEL long.csv",
    ],
)
def test_a_line_that_the_model_reads_in_passages_is_not_refused(run, command):
    Path("long.csv").write_text(f"text,text_a,text_b\n{'A dog ran. ' * 5100},{'a ' * 20_001},b\n")
    assert run(command).stdout.count("\n") == 1


def test_augment_moves_offsets_or_adds_no_row(run):
    text = "Mateo packed a parcel."
    rows = [
        {"text": text, "entities": [[0, 5, "PERSON"]]},
        {"text": text, "entities": [[0, 12, "EVENT"]]},
    ]
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    result = run("augment MODEL rows.jsonl -o -")
    first, moved, second = map(json.loads, result.stdout.splitlines())
    assert [first, second] == rows and "1 row(s) got no paraphrase, since" in result.stderr
    ((start, end, _),) = moved["entities"]
    assert start > 0 and moved["text"][start:end] == "Mateo"
