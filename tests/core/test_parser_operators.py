"""The parser's tokenizer, look-ups and network in the core, against their twins."""

import itertools

import numpy as np
import pytest
from natives import compares
from operands import padded
from reference import kernels
from reference import parser as twin
from support import random_corpus

import pytreerae as rae
from pytreerae import _core
from pytreerae.models.parser.characters import describe
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.inference import FrozenNetwork
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.models.parser.network import Inventory, ParserNetwork, parser_specs
from pytreerae.models.parser.tokenizer import cut_words
from pytreerae.text.corpus import Strings, columns_of
from pytreerae.text.vocabulary import word_key

PIECES = [*"aabZZ79.'-_(\x01éÉßİ’£語\u0301\u200d😡\ud800", "n't", "the"]


def random_words(count, seed=0):
    random = np.random.default_rng(seed)
    picks = (random.integers(len(PIECES), size=random.integers(1, 6)) for _ in range(count))
    return ["".join(PIECES[pick] for pick in word) for word in picks]


def random_text():
    """Single-spaced lines, of which some are blank, with cuts."""
    random = np.random.default_rng(1)
    gaps = ([" ", "\0", "\n", "\n\n"][n] for n in random.choice(4, 120, p=[0.7, 0.1, 0.15, 0.05]))
    return "".join(map(str.__add__, random_words(120), gaps)) + "end\n"


def random_spans(text, count):
    random = np.random.default_rng(2)
    spans = (
        (start, start + random.integers(1, 6)) for start in random.integers(len(text), size=count)
    )
    kept = [(a, b) for a, b in spans if "\n" not in text[a:b] and text[a] not in twin.SPACES]
    return np.array(kept, np.int32)


def some_seams(text):
    contexts = [twin.Line(text, at).letters(at - 2, at + 2) for at in range(0, len(text), 3)]
    return np.unique([twin.signed(context) for context in contexts])


@compares("open_gaps", "gap_features", "token_features")
def test_the_tokenizers_features_match_the_twin():
    text = random_text()
    seams = some_seams(text)
    gaps = _core.open_gaps(text, describe, seams)
    assert gaps.tolist() == twin.open_gaps(text, seams.tolist())
    assert len(twin.open_gaps(text, [])) < len(gaps)

    backwards = gaps[::-1].copy()
    expected = [twin.gap_features(text, at) for at in backwards.tolist()]
    assert _core.gap_features(text, describe, backwards).tolist() == expected
    tokens = random_spans(text, 100)
    expected = [twin.token_features(text, start, end) for start, end in tokens.tolist()]
    assert _core.token_features(text, describe, tokens).tolist() == expected


@compares("mark_tokens", "cut_words")
def test_tokens_and_words_match_the_twin():
    text = random_text()
    seams = some_seams(text)
    scores = np.random.default_rng(0).standard_normal((256, 3), np.float32)
    wholes = random_spans(text, 20)
    marks = _core.mark_tokens(text, describe, seams, _core.LookupTable(scores), wholes)
    assert marks.tolist() == twin.mark_tokens(text, seams.tolist(), scores, wholes.tolist())

    expansions = {
        start: ["de", "les"] for start in np.flatnonzero(marks == twin.TOKEN)[::9].tolist()
    }
    words = cut_words(text, marks, expansions)
    lines = twin.cut_words(text, marks, expansions)
    tokens = list(itertools.chain(*lines))
    assert words.forms[:] == [word for _, parts, _ in tokens for word in parts]
    assert np.diff(words.offsets).tolist() == [sum(len(t[1]) for t in line) for line in lines]
    sizes = [len(parts) for _, parts, _ in tokens]
    ends = np.cumsum(sizes)
    assert words.space_after[ends - 1].tolist() == [space for *_, space in tokens]
    assert words.space_after.sum() == words.space_after[ends - 1].sum()
    found = [(first, size, words.forms.names[form]) for first, size, form in words.multiwords]
    listed = zip(ends - sizes, sizes, (form for form, *_ in tokens), strict=True)
    assert found == [token for token in listed if token[1] > 1]


@compares("spelling_features", "Lexicon.read")
def test_look_ups_match_the_twin():
    forms = [*random_words(300), "THE", "Za9", "a b"]
    features = [twin.spelling_features(form) for form in forms]
    assert _core.spelling_features(forms, describe).tolist() == features

    vocabulary = ["<unk>", "The", "a_b", *forms[:300:2]]
    known = np.unique(features[::3])
    lexicon = _core.Lexicon(vocabulary, word_key, known)
    words, rows = lexicon.read(forms, lambda form: (form, word_key(form)), describe)
    places = {word_key(word): place for place, word in enumerate(vocabulary)}
    assert words.tolist() == [places.get(word_key(form), 0) for form in forms]
    numbers = {feature: row for row, feature in enumerate(known.tolist(), 1)}
    assert rows.tolist() == [[numbers.get(feature, 0) for feature in row] for row in features]


@compares("Lemmatizer.lemmas")
def test_lemmas_match_the_twin():
    random = np.random.default_rng(0)
    names = list(dict.fromkeys(random_words(200)))
    keys = ["", *(name.lower()[-size:] for name, size in zip(names, itertools.cycle(range(1, 8))))]
    keys += [f"\n{name.lower()}" for name in names[::5]]
    edits = {
        (n % 3, key): (n % 2 == 0, int(random.integers(7)), "é" * (n % 5 == 0))
        for n, key in enumerate(keys)
    }
    lemmatizer = _core.Lemmatizer([(*key, *edit) for key, edit in edits.items()])
    ids = random.integers(len(names), size=2000, dtype=np.int32)
    tags = random.integers(4, size=2000, dtype=np.int32)
    lemmas = Strings(*lemmatizer.lemmas(names, ids, tags))
    assert lemmas[:] == [twin.lemma(edits, t, names[n]) for n, t in zip(ids, tags, strict=True)]
    assert len(set(lemmas.names)) == len(lemmas.names)


def random_network(hidden, layers):
    config = ParserConfig(
        hidden=hidden, layers=layers, word_size=4, spelling_size=19, arc_size=21, label_size=5
    )
    vectors = rae.WordVectors([f"w{n}" for n in range(60)], np.eye(60, 4) + 0.1)
    lexicon = Lexicon.learn(columns_of(random_corpus(12, 6)).forms, vectors, config)
    inventory = Inventory([f"{n % 3}\t{n}\t_" for n in range(20)], list("rabcd"))
    random = np.random.default_rng(0)
    values = {
        name: random.standard_normal(spec.shape, np.float32) * np.float32(spec.shape[-1] ** -0.5)
        for name, spec in parser_specs(config, lexicon, inventory).items()
    }
    return ParserNetwork(config, lexicon, inventory, values)


def random_sentences(lengths):
    numbers = np.random.default_rng(0).integers(80, size=sum(lengths))
    return Strings.of(f"w{number}" for number in numbers), np.cumsum([0, *lengths])


def shortfall(scores, chosen):
    return (scores.max(axis=1) - scores[np.arange(len(scores)), chosen]).max()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 0.1)])
@pytest.mark.parametrize(("hidden", "layers"), [(5, 1), (16, 2), (70, 3)])
@compares("parse_sentences")
def test_every_choice_of_the_network_is_the_twins_best(hidden, layers, precision, tolerance):
    network = random_network(hidden, layers)
    forms, offsets = random_sentences([3, 0, 1, 140, *range(2, 30), 1, 7])
    parses = FrozenNetwork(network, precision).parse(forms, offsets)
    for start, end in itertools.pairwise(np.unique(offsets)):
        size = end - start
        words = np.arange(size)
        tags, arcs, relations = twin.scores(network, forms[start:end])
        assert shortfall(tags, parses.tags[start:end]) <= tolerance

        is_root = parses.heads[start:end] == 0
        heads = np.where(is_root, words, parses.heads[start:end] - 1)
        rows = [padded(np.float32(x)) for x in (arcs, np.eye(size), np.zeros((size, 1)))]
        best = _core.best_trees(*rows, np.int32([0, size]), size, 0)
        assert kernels.is_tree(heads)
        assert arcs[words, best].sum() - arcs[words, heads].sum() <= tolerance * size**0.5

        chosen = parses.relations[start:end]
        assert ((chosen == 0) == is_root).all()
        if size > 1:
            assert shortfall(relations(heads)[~is_root, 1:], chosen[~is_root] - 1) <= tolerance


def test_a_sentence_is_parsed_alike_in_any_batch():
    frozen = FrozenNetwork(random_network(hidden=16, layers=2))
    forms, offsets = random_sentences([1100, *range(60, 0, -1), *[9] * 30])
    together = np.array(frozen.parse(forms, offsets))
    for start, end in itertools.pairwise(offsets):
        alone = frozen.parse(Strings.of(forms[start:end]), np.array([0, end - start]))
        np.testing.assert_array_equal(alone, together[:, start:end])
