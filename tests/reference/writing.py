"""Twins of the meaning part, of the readout and of the writer's search, a word at a time."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import Array


def _unit(x: Array) -> Array:
    return np.asarray(x / np.linalg.norm(x))


def meaning(values: dict[str, Array], network: Any, sentence: Any) -> Array:
    """`sentence` is a `Sentences` of one."""
    config, words, types = network.config, sentence.words, sentence.types.ids.tolist()
    rows = np.where(words.ids < len(values["L"]), words.ids, 0)

    def e(word: int) -> Array:
        given = network.lexicon.vectors[min(words.ids[word], len(network.lexicon.vectors) - 1)]
        ngrams = values["G"][words.ngrams.take(np.array([word])).ids]
        spelling = ngrams.sum(axis=0) / math.sqrt(len(ngrams))
        return _unit(values["P"][0] @ given + values["L"][rows[word]] + spelling)

    def weight(name: str, n: int) -> Array:
        word = types[n]
        terms = values[name][rows[word]] + values[f"{name}_kind"][words.kinds[word]]
        terms = terms + values[f"{name}_relation"][sentence.relations[n]]
        return np.asarray(np.exp(terms) / math.sqrt(types.count(word)))

    bag, structure = np.zeros(config.bag_size), np.zeros(config.structure_size)
    for n, (word, step) in enumerate(zip(types, sentence.steps, strict=True)):
        head = np.tanh(values["V"][0] @ e(types[n + step]) + values["V_bias"][0]) * (step != 0)
        context = (
            values["F_arc"][sentence.relations[n]] * head + values["F_role"][sentence.roles[n]]
        )
        bag += weight("A", n) * e(word)
        structure += weight("B", n) * (values["U"][0] @ e(word)) * context
    shares = 1 - config.structure_share - config.negation_share, config.structure_share
    parts = [_unit(x) * math.sqrt(share) for x, share in zip((bag, structure), shares, strict=True)]
    return _unit(np.concatenate([*parts, sentence.polarities * math.sqrt(config.negation_share)]))


def pursue(
    vector: Array, table: Array, rounds: int, new_rows: int, most_rows: int, least: float
) -> dict[int, float]:
    found: dict[int, float] = {}
    for _ in range(rounds):
        left = vector - sum(amount * table[row] for row, amount in found.items())
        if left @ left <= 1e-6:
            break
        tried = list(dict.fromkeys([*found, *np.argsort(-table @ left)[:new_rows].tolist()]))
        while tried:
            rows = table[tried].astype(float)
            amounts = np.linalg.solve(rows @ rows.T + 1e-5 * np.eye(len(rows)), rows @ vector)
            kept = [i for i in np.argsort(-amounts) if amounts[i] > least][:most_rows]
            found = {tried[i]: amounts[i] for i in kept}
            tried = list(found) if len(found) < len(tried) else []
    return found


class Hypothesis(NamedTuple):
    words: list[int]
    h: Array
    c: Array
    log_probability: float


def write(
    values: dict[str, Array],
    inputs: Array,
    additions: Array,
    common: int,
    unused_weight: float,
    bag: Array,
    read: list[int],
    columns: list[int],
    keys: Array,
    *beam: Any,
) -> list[tuple[list[int], float, float]]:
    """`keys` goes by word of the readout, and by its uses."""
    width, most_words, results, nearness, slack, reach = beam
    word_of = dict(enumerate(range(common))) | dict(zip(columns, read, strict=True))
    w = {name: array[0].astype(float) for name, array in values.items()}

    def cosine(words: list[int]) -> float:
        return float(bag @ _unit(sum(additions[x] * n**0.5 for x, n in Counter(words).items())))

    def reward(words: list[int]) -> float:
        return float(-nearness * math.log(1 + slack - cosine(words)))

    def step(hypothesis: Hypothesis) -> tuple[Array, Array, Array]:
        last, uses = (
            [0, *hypothesis.words][-1],
            np.array([min(hypothesis.words.count(x), 2) for x in read]),
        )
        k = keys[np.arange(len(read)), uses]
        x = inputs[last] + k[np.equal(read, last)].sum(axis=0)
        x = np.append(x, unused_weight * k[uses == 0].sum(axis=0))
        i, g, o = np.split(w["W_in"] @ x + w["W_in_bias"] + w["H"] @ hypothesis.h, 3)
        i, o = 1 / (1 + np.exp(-i)), 1 / (1 + np.exp(-o))
        c = (1 - i) * hypothesis.c + i * np.tanh(g)
        h = o * np.tanh(c)
        attention = np.exp(k @ w["Q"] @ h / math.sqrt(k.shape[1]))
        state = np.append(h, attention @ k / attention.sum())
        logits = w["Out"] @ np.tanh(w["O"] @ state) + w["Out_bias"]
        logits[columns] += k @ w["Copy"] @ state
        logits = logits[: len(word_of)]
        return h, c, logits - np.logaddexp.reduce(logits)

    live, done, best = [Hypothesis([], *np.zeros((2, w["H"].shape[1])), 0.0)], [], -math.inf
    while live:
        options = []
        for hypothesis in live:
            h, c, logs = step(hypothesis)
            floor = logs[1:].max() - reach / 2
            if hypothesis.words and (logs[0] >= floor or len(hypothesis.words) == most_words):
                total = hypothesis.log_probability + logs[0]
                done.append((hypothesis.words, total, cosine(hypothesis.words)))
                best = max(best, total + reward(hypothesis.words))
            for column in range(1, len(logs) * (len(hypothesis.words) < most_words)):
                words = [*hypothesis.words, word_of[column]]
                repeats = any(words[i : i + 3] == words[-3:] for i in range(len(words) - 3))
                if logs[column] >= floor and not repeats:
                    longer = Hypothesis(words, h, c, hypothesis.log_probability + logs[column])
                    options.append((longer.log_probability + reward(words), longer))
        options.sort(key=lambda option: -option[0])
        live = [
            hypothesis
            for score, hypothesis in options[:width]
            if score >= max(options[0][0], best) - reach
        ]
    return sorted(done, key=lambda found: -found[1] - reward(found[0]))[:results]
