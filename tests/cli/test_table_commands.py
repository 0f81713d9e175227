"""A table's rows keep their places through every command that prints a line for each."""

import pytest
from support import STORED, command_lines

import pytreerae as rae


@pytest.mark.parametrize(
    ("command", "model", "header", "row"),
    [
        (("pairs", "predict"), "v2-pair-classifier", "text_a,text_b", "The dog ran.,A cat slept."),
        (("acts", "predict"), "v2-act-tagger", "conversation,speaker,text", "1,A,The dog ran."),
        (("similarity", "table"), "v2-sentence-encoder", "text_a,text_b", "The dog.,The dog."),
    ],
)
def test_an_empty_row_gives_a_line(command, model, header, row, tmp_path):
    (path := tmp_path / "rows.csv").write_text(f"{header}\n{row}\n\n{row}\n")
    first, blank, last = command_lines(*command, STORED / f"{model}.safetensors", path)
    assert blank in ("", "0.0000") and blank not in (first, last)


def test_a_text_may_begin_as_bzip2_does(tmp_path):
    (path := tmp_path / "text").write_text("BZh is short for Breizh.\n")
    assert rae.read_lines(path) == ["BZh is short for Breizh."]
