"""Kneser-Ney and the alignment models, against worked examples and plain loops."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from support import toy_pairs

import pytreerae as rae


def probabilities(model, pair):
    return np.exp(model.score([pair])[0].word_scores)


def test_kneser_ney_on_a_worked_example():
    """Too few counts to estimate discounts, so they are 0.5 for one and 1 for two.

    Distinct words before: a 1, b 2, </s> 2, <unk> 0. That is 5 in all, of which 2.5 are freed and
    spread over four words: P(a) = 0.5/5 + 0.5/4 = 0.225, P(b) = P(</s>) = 0.325, P(<unk>) = 0.125.
    Each context is seen 2 or 3 times and frees half of its count.
    """
    model = rae.RCTM.train(["a b", "a", "b"], kind="kn", order=2, min_count=1)
    after_start, after_a, after_b = 1 / 3 + 0.225 / 2, 0.5 / 2 + 0.325 / 2, 1 / 2 + 0.325 / 2
    np.testing.assert_allclose(
        probabilities(model, "a b"), [after_start, after_a, after_b], rtol=1e-6
    )
    np.testing.assert_allclose(probabilities(model, "z"), [0.125 / 2, 0.325], rtol=1e-6)


def plain_kneser_ney(sentences, order, size):
    counts = Counter()
    for sentence in sentences:
        words = ("<s>", *sentence.split(), "</s>")
        counts.update(words[max(0, end - order) : end] for end in range(2, len(words) + 1))
    for n in range(order, 1, -1):
        counts.update([gram[1:] for gram in counts if len(gram) == n])
    discounts = {}
    for n in range(1, order + 1):
        of = Counter(count for gram, count in counts.items() if len(gram) == n)
        estimable = all(of[k] for k in (1, 2, 3, 4))
        found = [
            k - (k + 1) * of[1] / (of[1] + 2 * of[2]) * of[k + 1] / of[k]
            for k in (1, 2, 3)
            if estimable
        ]
        discounts[n] = [0, *(found if estimable and min(found) > 0 else (0.5, 1, 1.5))]

    def probability(gram):
        if not gram:
            return 1 / size
        seen, discount = [c for g, c in counts.items() if g[:-1] == gram[:-1]], discounts[len(gram)]
        if not seen:
            return probability(gram[1:])
        freed = sum(discount[min(count, 3)] for count in seen)
        return (
            counts[gram] - discount[min(counts[gram], 3)] + freed * probability(gram[1:])
        ) / sum(seen)

    return probability


@pytest.mark.parametrize("order", [1, 3, 5])
def test_kneser_ney_matches_a_plain_loop_and_sums_to_one(training, unseen, order):
    sentences = [" ".join(tree.words).lower() for tree in training[:300]]
    model = rae.RCTM.train(sentences, kind="kn", order=order, min_count=1)
    plain = plain_kneser_ney(sentences, order, model.info()["target_vocabulary"])
    for sentence in [*sentences[:2], *(" ".join(tree.words).lower() for tree in unseen[:3]), ""]:
        words = ("<s>", *sentence.split(), "</s>")
        expected = [plain(words[max(0, end - order) : end]) for end in range(2, len(words) + 1)]
        np.testing.assert_allclose(probabilities(model, sentence), expected, rtol=1e-5)
    nexts = {word for sentence in sentences for word in sentence.split()} | {"", "strange"}
    assert sum(probabilities(model, f"the old {word}")[2] for word in nexts) == pytest.approx(1)


def priors(kind, k, j, m):
    if kind == "ibm1" or k == 0:
        return np.full(k + 1, 1 / (k + 1))
    near = np.array([math.exp(-4 * abs(i / k - j / m)) for i in range(1, k + 1)])
    return np.array([0.08, *(0.92 * near / near.sum())])


@pytest.mark.parametrize("kind", ["ibm1", "fast-align"])
def test_alignment_models_match_a_plain_loop(kind):
    pairs = toy_pairs(60, words=12)
    model = rae.RCTM.train(pairs, kind=kind, epochs=3, min_count=1, smoothing=0.1)
    sides = [([None, *source.split()], [*target.split(), "</s>"]) for source, target in pairs]
    table = defaultdict(dict)
    for source, target in sides:
        for s in source:
            table[s] |= dict.fromkeys(target, 1.0)
    for _ in range(3):
        counts = defaultdict(Counter)
        for source, target in sides:
            for j, t in enumerate(target, 1):
                joint = [table[s][t] / sum(table[s].values()) for s in source]
                joint = joint * priors(kind, len(source) - 1, j, len(target))
                for s, share in zip(source, joint / joint.sum(), strict=True):
                    counts[s][t] += share
        table = counts
    unigrams = Counter(t for _, target in sides for t in target)
    for pair, (source, target) in zip(pairs[:5], sides, strict=False):
        expected = [
            0.9
            * priors(kind, len(source) - 1, j, len(target))
            @ [table[s][t] / table[s].total() for s in source]
            + 0.1 * (unigrams[t] + 1) / (unigrams.total() + 14)
            for j, t in enumerate(target, 1)
        ]
        np.testing.assert_allclose(probabilities(model, pair), expected, rtol=1e-3)


@pytest.mark.parametrize("source", ["s1 strange s2", ""])
def test_translation_probabilities_sum_to_one(source):
    model = rae.RCTM.train(toy_pairs(60, words=12), kind="ibm1", min_count=1)
    nexts = [*(f"t{n}" for n in range(12)), "strange", ""]
    assert sum(probabilities(model, (source, word))[0] for word in nexts) == pytest.approx(1)
