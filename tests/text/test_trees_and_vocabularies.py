import pickle

import pytest
from support import blanked, chain, random_corpus

import pytreerae as rae
from pytreerae.text.casing import case_of, with_case
from pytreerae.text.contractions import contract, count_contractions, usual_contractions
from pytreerae.text.corpus import columns_of, corpus_of
from pytreerae.text.detokenise import capitalise_opening, spacing_by_rule
from pytreerae.text.names import join_names
from pytreerae.text.synthetic import synthetic_corpus
from pytreerae.text.vocabulary import count_forms, vocabulary_of, with_unseen_words


def flat(text, **fields):
    words = text.split()
    return rae.Tree(words, [0] + [1] * (len(words) - 1), ["dep"] * len(words), **fields)


@pytest.mark.parametrize(
    ("words", "heads", "cause"),
    [
        (["a", "b"], [0], "2 words but 1 heads"),
        (["a", "b"], [0, 3], "from 0 to 2"),
        (["a", "b"], [0, 0], "exactly one root"),
        (["a", "b"], [0, 2], "cycle"),
        (["a", "b\n"], [0, 1], "newline"),
        (["a", ""], [0, 1], "empty"),
    ],
)
def test_a_tree_must_be_one(words, heads, cause):
    with pytest.raises(rae.UsageError, match=cause):
        rae.Tree(words, heads, ["dep", "dep"])


def test_a_corpus_is_a_sequence_of_its_trees():
    fused = flat("de le pont", space_after=[False, True, True], multiwords=[(1, 2, "du")])
    trees = [*random_corpus(5, 6), fused, rae.Tree(), fused, chain(5000)]
    corpus = rae.Corpus(iter(trees))
    assert list(corpus) == trees and corpus[-2] == fused
    assert corpus[::-2] == trees[::-2] and corpus[3:3] == []
    assert corpus[5:] + rae.Corpus(trees[:6]) == trees[5:] + trees[:6]
    assert pickle.loads(pickle.dumps(corpus)) == trees
    with pytest.raises(IndexError):
        corpus[len(trees)]


def test_text_in_place_of_trees_is_explained():
    with pytest.raises(TypeError, match="Parser"):
        rae.Corpus(["Rain fell."])


def test_the_vocabulary_counts_without_case():
    trees = [flat("The cat saw the Cat cat McKay"), flat("The the <unk> e\u0301 é")]
    vocabulary = vocabulary_of(count_forms(columns_of(trees)), 4)
    assert list(vocabulary) == ["<unk>", "the", "cat", "é", "mckay"]
    assert vocabulary._forms == ["<unk>", "the", "cat", "é", "McKay"]
    assert vocabulary._counts.tolist() == [2, 4, 3, 2, 1]
    assert vocabulary.ids(["THE", "saw"]).tolist() == [1, 0]
    larger = with_unseen_words(vocabulary, ["CAT", "dog", "Dog", "a\nb", "eel", "fox"], 2)
    assert list(larger)[5:] == ["dog", "eel"]


def test_names_are_joined_by_structure_alone():
    tree = rae.Tree(
        "James Augustine Joyce left New York for good Dublin".split(),
        [4, 1, 1, 0, 6, 4, 9, 9, 6],
        "nsubj flat flat root compound obj case amod flat".split(),
        upos="PROPN PROPN PROPN VERB PROPN PROPN ADP ADJ NOUN".split(),
    )
    broken = rae.Tree(
        ["A", "of", "B"], [0, 3, 1], ["root", "case", "flat"], upos=["PROPN", "ADP", "PROPN"]
    )
    joined = corpus_of(join_names(columns_of([broken, rae.Tree(), tree])))
    assert joined[:2] == [broken, rae.Tree()]
    assert joined[2].words == ["James Augustine Joyce", "left", "New York", "for", "good", "Dublin"]
    assert joined[2].heads == [2, 0, 2, 6, 6, 3]
    assert "new_york" in vocabulary_of(count_forms(columns_of(joined)), None)
    assert corpus_of(join_names(columns_of(blanked([tree]))))[0].heads == joined[2].heads


@pytest.mark.parametrize("form", ["the", "The", "THE", "I", "McKay", "1990s", "U.S.", "New York"])
def test_case_comes_back_from_its_class(form):
    assert with_case(form if form == "McKay" else form.lower(), case_of(form)) == form


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("she did n't say ( much ) , though .", "She didn't say (much), though."),
        ('" go , " he said', '"Go," he said'),
        ("the twins ' well - kept $ 5 hat", "The twins' well-kept $5 hat"),
        ("a ' big ' day 's end", "A 'big' day's end"),
        ("12 apples", "12 apples"),
    ],
)
def test_spacing_and_capitals_by_rule(tokens, text):
    words = capitalise_opening(tokens.split())
    assert flat(" ".join(words), space_after=spacing_by_rule(words)).text == text


def test_contractions_are_learned_from_multiword_tokens():
    tree = flat("de le do n't", multiwords=[(1, 2, "du"), (3, 4, "don't")])
    contractions = usual_contractions(count_contractions(columns_of([tree])))
    assert list(contractions.values()) == ["du"]
    assert contract(["De", "le", "de", "le"], [False, True, True, True], contractions) == [
        (1, 2, "Du")
    ]


def test_the_synthetic_corpus_is_seeded_and_varied():
    corpus = synthetic_corpus(300)
    assert corpus == synthetic_corpus(300) != synthetic_corpus(300, seed=1)
    assert len({tree.text for tree in corpus}) == 300
    assert len({relation for tree in corpus for relation in tree.relations}) >= 20
