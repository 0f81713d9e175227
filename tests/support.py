"""Inputs and helpers that several test files share."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import pytreerae as rae
from pytreerae.cli.main import main
from pytreerae.text.detokenise import spacing_by_rule

ROOT = Path(__file__).parents[1]
INPUTS = ROOT / "tests/inputs"
STORED = ROOT / "tests/stored"
RELATIONS = ["nsubj", "obj", "amod", "obl", "obl:tmod"]


def random_tree(random, size, words=30):
    """Any tree at all, crossing edges included."""
    order = random.permutation(size)
    heads = np.zeros(size, int)
    for rank in range(1, size):
        heads[order[rank]] = order[random.integers(max(1, rank // 2))] + 1
    return rae.Tree(
        [f"{random.choice(['w', 'W'])}{random.integers(words)}" for _ in heads],
        heads,
        [str(random.choice(RELATIONS)) if head else "root" for head in heads],
        upos=[str(random.choice(["NOUN", "VERB", "ADJ"])) for _ in heads],
        space_after=[bool(random.random() < 0.8) for _ in heads],
    )


def random_corpus(count, longest, seed=0):
    random = np.random.default_rng(seed)
    return rae.Corpus(random_tree(random, random.integers(1, longest + 1)) for _ in range(count))


def chain(size):
    return rae.Tree(["the"] * size, range(size), ["root"] + ["obj"] * (size - 1))


def blanked(trees):
    return [
        dataclasses.replace(t, words=["_"] * len(t), space_after=[], multiwords=[]) for t in trees
    ]


def conllu_row(number, word, head, relation="dep", misc="_"):
    return f"{number}\t{word}\t_\t_\t_\t_\t{head}\t{relation}\t_\t{misc}\n"


def toy_pairs(count, seed=0, words=40):
    """A made-up language pair: each word has one translation, and the first two swap places."""
    random, pairs = np.random.default_rng(seed), []
    for _ in range(count):
        ids = random.choice(words, random.integers(2, 7), replace=False).tolist()
        swapped = [ids[1], ids[0], *ids[2:]]
        pairs.append((" ".join(f"s{i}" for i in ids), " ".join(f"t{i}" for i in swapped)))
    return pairs


def run_command(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def command_lines(*arguments, **options):
    return run_command(*arguments, **options).stdout.split("\n")[:-1]


_UPOS = {
    "DT": "DET",
    "IN": "ADP",
    "CC": "CCONJ",
    "CD": "NUM",
    "JJ": "ADJ",
    "RB": "ADV",
    "NNP": "PROPN",
}
_UPOS |= {
    "PRP": "PRON",
    "WP": "PRON",
    "EX": "PRON",
    "POS": "PART",
    "RP": "ADP",
    "NN": "NOUN",
    "NNS": "NOUN",
}


def tree_of(text):
    """From words written as word/XPOS/head/relation, with Penn tags."""
    words, xpos, heads, relations = zip(*(word.split("/") for word in text.split()), strict=True)
    by_relation = {"aux": "AUX", "aux:pass": "AUX", "cop": "AUX", "mark": "SCONJ", "punct": "PUNCT"}
    upos = [
        by_relation.get(r) or _UPOS.get(tag, "VERB") for tag, r in zip(xpos, relations, strict=True)
    ]
    return rae.Tree(
        words, map(int, heads), relations, upos=upos, xpos=xpos, space_after=spacing_by_rule(words)
    )


QUICK_PARSER = {
    "tokenizer": "epochs=2;dimension=16;batch_size=10",
    "tagger": "iterations=2;use_lemma=0;provide_lemma=0",
    "parser": "iterations=2;hidden_layer=32;embedding_form=16",
}
QUICK_NATIVE = {
    **dict.fromkeys(("hidden", "word_size", "spelling_size", "arc_size", "label_size"), 32),
    "epochs": 8,
    "batch_size": 16,
    "tokenizer_epochs": 2,
}
QUICK_SEMANTIC = {
    "preset": "semantic",
    "meaning_size": 256,
    "ngram_rows": 2048,
    "writer_hidden": 64,
    "writer_epochs": 8,
    "writer_batch_size": 16,
}
PEOPLE = ["baker", "sailor", "doctor", "poet"]


def skip_without_hub(name="sentence-transformers/all-MiniLM-L6-v2"):
    try:
        rae.load(name)
    except rae.Error as error:
        pytest.skip(f"the model hub cannot be reached: {error}")
