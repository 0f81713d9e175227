"""Inputs that several test files build."""

import dataclasses

import numpy as np

import pytreerae as rae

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
