"""What is no sentence is never an answer."""

import numpy as np
import pytest

from pytreerae.models.writer.model import BagWriter, Candidate
from pytreerae.models.writer.surface import Surface
from pytreerae.text.tree import flat_tree
from pytreerae.text.wellformed import could_be_sentence


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("I ca not go", "I can not go"),
        ("wo not you go", "Will not you go"),
        ("I wo never go", "I will never go"),
        ("I will n't go", "I won't go"),
        ("I ca nt go", "I can't go"),
        ("I ca n't go to CA now", "I can't go to CA now"),
    ],
)
def test_the_stem_of_a_contraction_never_stands_alone(words, text):
    forms = words.split()
    surface = Surface(["<unk>", *forms], np.zeros((0, 5), np.int32), True)
    assert flat_tree(*surface.written(list(range(1, len(forms) + 1)))).text == text


@pytest.mark.parametrize(
    "words", ['"', "> <", ". 12", ", and so", 'He said " no', "n't go", "I ca"]
)
def test_what_is_no_sentence(words):
    assert not could_be_sentence(words.split())


@pytest.mark.parametrize("words", ["Yes .", '" No ! "', "It is ( mostly ) 5 %", "東京 。"])
def test_what_could_be_one(words):
    assert could_be_sentence(words.split())


def test_a_point_with_no_sentence_is_blank_and_a_topic_takes_its_member(
    semantic, unseen, monkeypatch
):
    quote = Candidate([1], flat_tree(['"'], [True]), 0.0, 1.0)
    monkeypatch.setattr(BagWriter, "write", lambda _, bags, *__: [[quote]] * len(bags))
    with pytest.warns(match="give a blank: the writer found none"):
        assert semantic.decode(semantic.encode(unseen[:2]).mean(axis=0)) == [""]
    (topic,) = semantic.topics(unseen[:5], 1)
    assert (topic.sentence, topic.sentence.method) == (unseen[topic.rows[0]].text, "member")
