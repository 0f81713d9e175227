"""A sturdy form brings a line of ordinary length back from eight bits a number."""

import numpy as np
import pytest

from pytreerae.models.form.code import FormCode, learn_form
from pytreerae.models.protocols import Part
from pytreerae.tasks.semantic.origins import examine
from pytreerae.tasks.semantic.vectors import SemanticEncoder
from pytreerae.text.corpus import columns_of
from pytreerae.text.sentences import Sentences


class EvenMeaning:
    parts = (Part("bag", 703), Part("polarity", 1))

    def encode(self, sentences):
        meaning = np.append(np.random.default_rng(0).normal(0, 0.036, 703), 0.25)
        return np.tile(meaning / np.linalg.norm(meaning), (len(sentences), 1)).astype("f")


STORES = {
    "times 127": lambda v: np.rint(127 * v),
    "by the largest": lambda v: np.rint(127 * v / np.abs(v).max(axis=1, keepdims=True)),
    "bfloat16": lambda v: ((v.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32),
}


@pytest.mark.parametrize("store", STORES)
def test_lines_of_200_characters_come_back_with_their_trees(semantic, training, unseen, store):
    lines = [" ".join(tree.text for tree in unseen[n : n + 9])[:200].strip() for n in range(40)]
    lines += ["Quiz: why vex Jock? " + line[:180].strip() for line in lines[:20]]
    lines += [tree.text for tree in unseen[:5]]
    trees = semantic.parser.parse(lines)
    form = FormCode(learn_form(columns_of(training), 320, is_sturdy=True))
    encoder = SemanticEncoder(EvenMeaning(), form)
    vectors = STORES[store](encoder.encode(Sentences(trees=columns_of(trees))))

    def parse(texts):
        return columns_of(semantic.parser.parse(texts))

    back = list(examine(encoder, vectors, parse).sentences.values())
    assert back == lines and all(line.exact for line in back)
    assert [line.tree.heads for line in back] == [tree.heads for tree in trees]
    had_room = [read.sentence.has_edges for read in form.decode(encoder.forms_in(vectors)).values()]
    assert any(had_room) and not all(had_room)
