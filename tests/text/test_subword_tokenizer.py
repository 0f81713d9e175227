"""Each of our ways to tokenize gives what the tokenizers library does."""

import itertools
import json
import random
import tracemalloc

import pytest
import tiny_encoders as tiny
import tokenizers
from support import INPUTS

import pytreerae as rae
from pytreerae.formats.hub import open_repository
from pytreerae.formats.tokenizer_files import convert_tokenizer, open_tokenizer
from pytreerae.threads import use_threads


def with_normalizer(definition, kind):
    return json.dumps(json.loads(definition) | {"normalizer": {"type": kind}})


DEFINITIONS = {
    "word pieces": tiny.word_piece_definition,
    "cased word pieces": lambda: tiny.word_piece_definition(lowercase=False),
    "accented word pieces": lambda: tiny.word_piece_definition(strip_accents=False),
    "word pieces with no table": lambda: with_normalizer(tiny.word_piece_definition(), "NFKC"),
    "unigrams": tiny.unigram_definition,
    "normalised unigrams": lambda: with_normalizer(tiny.unigram_definition(), "NFKC"),
    "byte pairs": tiny.byte_pair_definition,
}
FRAGMENTS = [
    *"ab eZ.,'#  \t\n\x00\x7f\x85\xa0\xad\u0301\u0308\u200b\u200d\u2028\u3000\ufffd",
    *"éÉßİΣжЖ中文ﬁ①😀▁—’€्ก่한",
    *["<mask>", "[SEP]", "[", "</s>", "##ing", "seeing", "cat", "x" * 99],
]


def random_texts(count):
    draws = random.Random(0)
    sizes = [0, 1, 3, 10, 30]
    return ["".join(draws.choices(FRAGMENTS, k=draws.choice(sizes))) for _ in range(count)]


def converted(folder, definition):
    (folder / "tokenizer.json").write_text(definition, encoding="utf-8")
    tiny.write_json(folder / "tokenizer_config.json", {"tokenizer_class": "TokenizersBackend"})
    return open_tokenizer(convert_tokenizer(open_repository(folder)))


def lists_of(tokens):
    spans = itertools.pairwise(tokens.offsets.tolist())
    return [tokens.ids[start:end].tolist() for start, end in spans]


@pytest.fixture(scope="module", params=DEFINITIONS)
def pair(request, tmp_path_factory):
    """Our tokenizer, and the library's."""
    definition = DEFINITIONS[request.param]()
    ours = converted(tmp_path_factory.mktemp("tokenizer"), definition)
    return ours, tokenizers.Tokenizer.from_str(definition)


@pytest.mark.parametrize("limit", [8, 64])
def test_ids_and_cuts_are_the_librarys(pair, limit):
    ours, library = pair
    texts = [*tiny.TEXTS, *rae.read_lines(INPUTS / "messy.txt"), *random_texts(300)]
    whole = [library.encode("query: " + text).ids for text in texts]

    with use_threads(3):
        tokens = ours.encode(texts, limit, prompt="query: ")

    assert lists_of(tokens) == [ids[:-1][: limit - 1] + ids[-1:] for ids in whole]
    assert tokens.cut == [row for row, ids in enumerate(whole) if len(ids) > limit]
    assert ours.size == library.get_vocab_size()


def test_a_text_does_not_depend_on_its_batch(pair):
    ours, _ = pair
    texts = random_texts(60)
    alone = [ours.encode([text], 50).ids.tolist() for text in texts]
    assert alone == lists_of(ours.encode(texts, 50))


def test_no_texts_give_no_tokens(pair):
    assert lists_of(pair[0].encode([], 10)) == []


def test_a_lone_surrogate_is_a_replacement_character(pair):
    ours, library = pair
    assert ours.encode(["a \udce9 cat"], 50).ids.tolist() == library.encode("a \ufffd cat").ids


@pytest.mark.parametrize("unit", ["the cat ", "中", "x", " "])
def test_only_the_start_of_a_huge_line_is_read(pair, unit):
    ours, _ = pair
    line = unit * (12_000_000 // len(unit))

    tracemalloc.start()
    tokens = ours.encode([line], 16)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert tokens.cut == [0]
    assert len(tokens.ids) <= 16
    assert peak < 10_000_000


def test_words_after_a_long_gap_are_found(tmp_path):
    ours = converted(tmp_path, tiny.word_piece_definition())
    tokens = ours.encode(["the" + " " * 50_000 + "cat"], 16)
    assert lists_of(tokens) == lists_of(ours.encode(["the cat"], 16))
    assert tokens.cut == []
