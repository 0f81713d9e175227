"""Running text, split by any parser: abbreviations, footnote marks, headings and lists."""

import textwrap

import pytest
from support import ROOT

import pytreerae as rae
from pytreerae.models.parsing import split_text

EVERYDAY = ROOT / "tests/inputs/everyday"


class AtEveryStop:
    """Guesses as a parser would whose treebank had no abbreviations."""

    def split(self, paragraph):
        return paragraph.replace(". ", ".\n").replace("? ", "?\n").split("\n")


def split(text):
    return list(split_text(AtEveryStop(), text.split("\n")))


@pytest.mark.parametrize("kind", ["abbreviations", "footnotes", "lists"])
@pytest.mark.parametrize("path", ["native_path", "parser_path"])
def test_the_everyday_cases_come_out_with_either_kind_of_parser(request, path, kind):
    parser = rae.Parser(request.getfixturevalue(path))
    text = (EVERYDAY / f"split_{kind}.txt").read_text(encoding="utf-8")
    expected = (EVERYDAY / f"split_{kind}.expected").read_text(encoding="utf-8")
    assert list(parser.split(text)) == expected.splitlines()


@pytest.mark.parametrize(
    "marked",
    [
        "J. R. R. Tolkien wrote it.|See Fig. 3 and pp. 4-5, e.g. Table 2.",
        "It opened at 9 a.m. on Jan. 5 in St. Louis.|Acme Inc. reported it.",
        "They sold pens, ink, etc.|The shop closed.",
        "Sen. Warren met Lt. Col. Ames.|Smith v. Jones was cited.",
        "He has a Ph.D. in physics.|She moved to the U.S.|She likes it.",
        "He lives on Elm Dr.|The house is red.|Take vitamin C.|It helps.",
        "The conc. was low.|I said no.|Bob left.",
        "Do this: 1. Open it.|2. Close it.",
        "It works.[citation needed]|Nobody knows why.[a]|Rates fell.12|Prices rose.¹,²|Bob left.",
        'Some said "never."[4]|Mary left.†|It ended.[^1]|Bob ran.',
        "Cats purr. [1–3]|Dogs bark.[5]:12|Bob ran.",
        "It was shown before [1].|The area is 5 m².|Version 2.0 is out.",
    ],
)
def test_abbreviations_and_footnote_marks(marked):
    assert split(marked.replace("|", " ")) == marked.split("|")


@pytest.mark.parametrize(
    "marked",
    [
        "Returns|You can return an item within 30 days.|Shipping costs|We pay them.",
        "Steps|1. Open the lid|2. Fill the tank until it reaches its\n   Max line|3) press start",
        "A. First thing|B. Second thing|(iv) the last|That is all",
        "Milk|Eggs|Bread",
        "## 2.1 Results|the model won|```|• one|• two",
        "Title|=====|This line goes on for a good while and meets\nJohn Smith at last.",
        "Frequently Asked Questions About Returns|You can return an item within 30 days.",
        "It was a year that he long remembered as\n- well - the best that he had seen since\nMay.",
        "The whole matter is set out in full in chapter\n3) and nowhere else, says Prof.\nLind.",
    ],
)
def test_only_line_ends_that_are_meant_end_a_sentence(marked):
    expected = [" ".join(sentence.split()) for sentence in marked.split("|")]
    assert split(marked.replace("|", "\n")) == expected


@pytest.mark.parametrize("width", range(24, 90, 5))
def test_wrapped_prose_splits_as_one_line_does(width):
    prose = (
        "Ada Lovelace met Charles Babbage in London in June 1833 - she was 17 - and Mary "
        "Somerville introduced them. The Analytical Engine was never built, though Prof. De Morgan "
        "and Sir Charles Wheatstone admired it. She saw The Tempest 3 times."
    )
    assert split(textwrap.fill(prose, width)) == split(prose) and len(split(prose)) == 3


@pytest.mark.parametrize("mark", ["³", "*", "[1]", "³,"])
def test_a_run_of_marks_too_long_for_a_footnote_is_kept_as_text(mark):
    text = f"It ended.{mark * 500}x"
    assert split(text) == [text]


def test_a_quote_stays_with_the_words_that_it_touches(native_path):
    text = "Ada sang. «Bob ran.» Ada slept. «The dog barked.»"
    sentences = list(rae.Parser(native_path).split(text))
    assert len(sentences) > 1 and " ".join(sentences) == text


def test_a_sentence_comes_without_reading_past_its_paragraph():
    lines = iter(["- one", "- two", "", "unread"])
    sentences = split_text(AtEveryStop(), lines)
    assert [next(sentences), next(sentences)] == ["- one", "- two"] and list(lines) == ["unread"]


@pytest.mark.parametrize("path", ["native_path", "parser_path"])
def test_python_is_not_advised_to_pass_an_argument_that_it_lacks(request, path):
    with pytest.raises(rae.InputError, match=r"as Parser\.split does$"):
        rae.Parser(request.getfixturevalue(path)).parse(["rope " * 5001])
