"""spaCy's and Stanza's documents, in place of trees."""

import numpy as np
import pytest

import pytreerae as rae
from pytreerae.text.documents import tree_of

WORDS = "Ada sang . The baker laughed .".split()
JOINED = rae.Tree(
    WORDS,
    [2, 0, 2, 5, 6, 2, 6],
    "nsubj root punct det nsubj parataxis punct".split(),
    upos="PROPN VERB PUNCT DET NOUN VERB PUNCT".split(),
    space_after=[True, False, True, True, True, False, True],
)


def spacy_document(parsed=True):
    spacy = pytest.importorskip("spacy")
    parse = {
        "heads": [1, 1, 1, 2, 5, 6, 6, 6],
        "deps": "nsubj ROOT punct dep det nsubj ROOT punct".split(),
        "pos": [*JOINED.upos[:3], "SPACE", *JOINED.upos[3:]],
    }
    words, spaces = [*WORDS[:3], " ", *WORDS[3:]], [1, 0, 1, 0, 1, 1, 0, 0]
    return spacy.tokens.Doc(
        spacy.Vocab(), words, list(map(bool, spaces)), **parse if parsed else {}
    )


def stanza_document(parsed=True):
    stanza = pytest.importorskip("stanza")
    heads, relations = [2, 0, 2, 2, 3, 0, 3], "nsubj root punct det nsubj root punct".split()
    starts = [0, 4, 8, 10, 14, 20, 27]
    rows = [
        {"id": (n + 1 if n < 3 else n - 2,), "text": word, "upos": JOINED.upos[n]}
        | ({"head": heads[n], "deprel": relations[n]} if parsed else {})
        | {"start_char": starts[n], "end_char": starts[n] + len(word)}
        for n, word in enumerate(WORDS)
    ]
    return stanza.Document([rows[:3], rows[3:]], "Ada sang. The baker laughed.")


pytestmark = [
    pytest.mark.parametrize("make", [spacy_document, stanza_document]),
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]


def test_a_document_is_one_tree_and_so_is_each_of_its_sentences(make, model):
    document = make()
    assert tree_of(document) == JOINED
    sentences = list(getattr(document, "sentences", None) or document.sents)
    assert [tree_of(sentence).text for sentence in sentences] == ["Ada sang.", "The baker laughed."]
    assert model.reconstruct(sentences) == ["Ada sang.", "The baker laughed."]
    np.testing.assert_array_equal(model.encode(document), model.encode([JOINED])[0])
    with pytest.raises(TypeError, match="in a list"):
        model.reconstruct(document)
    with pytest.raises(rae.UsageError, match="no dependency parse"):
        model.encode([make(parsed=False)])


def test_a_model_with_a_parser_or_with_no_need_of_one_reads_the_text(make, training, native_path):
    settings = {"hidden": 16, "word_size": 8, "paraphraser": False}
    carrier = rae.TreeRAE.train(training[:300], parser=native_path, **settings)
    for model in (carrier, rae.SentenceEncoder.from_autoencoder(carrier)):
        np.testing.assert_array_equal(model.encode([make(False)]), model.encode([JOINED.text]))
