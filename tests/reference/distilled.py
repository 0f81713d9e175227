"""The dense part of a taught model, a token at a time, from the equations in dense.py."""

import math

import numpy as np


def gelu(x):
    return x * np.array([(1 + math.erf(value / math.sqrt(2))) / 2 for value in x])


def unit(x):
    return x / np.linalg.norm(x)


def tokens_of(tree, reader):
    """For each token: its piece, its head or None, and the row of its relation."""
    words = [reader.pieces.of_texts([word]).ids.tolist() for word in tree.words]
    firsts = np.cumsum([0, *map(len, words)]).tolist()
    tokens = []
    for word, pieces in enumerate(words):
        head = firsts[tree.heads[word] - 1] if tree.heads[word] else None
        tokens.append((pieces[0], head, reader.relation_rows.index(tree.relations[word])))
        tokens += [(piece, firsts[word], 1) for piece in pieces[1:]]
    return tokens


def dense(values, reader, tree):
    def times(name, x):
        return values[name][0].astype(float) @ x

    pieces, heads, relations = zip(*tokens_of(tree, reader), strict=True)
    e = values["E"][list(pieces)].astype(float)
    repeats = [min(pieces.count(piece), 8) for piece in pieces]
    p = np.exp(values["A"][list(pieces), 0] + values["A_repeats"][np.array(repeats) - 1, 0])
    bag = unit(p @ e)
    v = [times("V", row) for row in e]

    total = 0
    for n, (head, relation) in enumerate(zip(heads, relations, strict=True)):
        x = times("W_self", v[n]) + times("W_bag", bag)
        x += values["S_relation"][relation] + values["S_place"][min(n.bit_length(), 9)]
        if head is not None:
            x += times("W_head", values["F_head"][relation] * v[head])
        for child, parent in enumerate(heads):
            if parent == n:
                x += times("W_children", values["F_child"][relations[child]] * v[child])
        for tap, step in enumerate([-2, -1, 1, 2]):
            if 0 <= n + step < len(pieces):
                x += times("W_near", values["F_near"][tap] * v[n + step])
        state = gelu(x)
        total = total + p[n] * np.exp(times("W_weight", state)) * (e[n] + times("W_state", state))
    total = unit(total)
    return unit(total + times("W_out", gelu(times("W_in", total) + values["W_in_bias"][0])))
