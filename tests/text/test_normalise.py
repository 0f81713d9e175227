"""The same text, typed another way, has the same meaning, and still comes back as it was typed."""

import numpy as np
import pytest
from support import INPUTS, random_corpus

import pytreerae as rae
from pytreerae.text.corpus import columns_of
from pytreerae.text.normalise import Normaliser
from pytreerae.text.sentences import texts_of

pytestmark = pytest.mark.filterwarnings("ignore:.*relation")
SAME = [
    line.split("\t")
    for path in sorted(INPUTS.glob("everyday/same_*.tsv"))
    for line in rae.read_lines(path)
]


@pytest.mark.parametrize("spellings", SAME, ids=range(len(SAME)))
def test_two_spellings_are_near_and_each_is_exact(semantic, spellings):
    vectors = semantic.encode(spellings)
    assert vectors[0] @ vectors[1] >= 0.9
    assert semantic.decode(vectors) == spellings


def test_so_they_are_to_a_sentence_encoder(training):
    encoder = rae.SentenceEncoder.train(training[:50])
    assert min(encoder.similarity(*zip(*SAME, strict=True))) > 0.99


def test_trees_are_normalised_as_their_text_is(semantic):
    lines = [second for _, second in SAME]
    np.testing.assert_array_equal(
        semantic.encode(semantic.parser.parse(lines)), semantic.encode(lines)
    )


def test_a_minus_sign_counts(semantic):
    lines = [f"The baker found {number} coins." for number in ("250", "-250", "−250")]
    plain, hyphen, minus = semantic.encode(lines, part="meaning")
    assert plain @ hyphen < 0.96 and hyphen @ minus > 0.999


@pytest.mark.parametrize(
    "text",
    [
        *["if a<b and c>d", "<name> & <x y>", "R&D; see &notes;", "10² is ½ of 200™", "<br>"],
        *["pages 3-5, or 3 -5", "A-7", "I don’t  “know”", "`ls -l`", "naïve Ωμέγα"],
    ],
)
def test_what_only_looks_odd_is_left_alone(text):
    assert Normaliser()(text) is text


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("a<br/>b &amp;amp; <i>c</i>d", "a b & cd"),
        ("&lt;p&gt;Hi&lt;/p&gt;", "Hi"),
        ("well–known, it`s…", "well-known, it's..."),
        ("(-$5) x=-.5", "(−$5) x=−.5"),
        ("東京は雨。", "東 京 は 雨"),
        ("To 東京。", "To 東京."),
    ],
)
def test_other_spellings(typed, plain):
    assert Normaliser()(typed) == plain


def test_a_model_of_chinese_reads_it_as_it_learned_it():
    assert Normaliser({"的", "。"})("我的卡。") == "我的卡。"


def test_texts_are_made_from_columns_as_trees_make_them(semantic):
    parsed = semantic.parser.parse(rae.read_lines(INPUTS / "messy.txt"))
    trees = parsed + rae.read_conllu(INPUTS / "conllu/multiword_token.conllu") + random_corpus(9, 5)
    assert texts_of(columns_of(trees)) == [tree.text for tree in trees]
