"""The ways to put a goal to the decoder. One beam holds few sentences that really differ.

The decoder leans to the order in which it is told pieces of equal amount, and rules lean it towards
the pairs of words that the search has found likely.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from pytreerae.models.distilled.pieces import Pieces
from pytreerae.models.t5.prompts import Prompt
from pytreerae.models.t5.rules import Rules, plain_words
from pytreerae.tasks.semantic.writing.goals import Goal
from pytreerae.tasks.semantic.writing.surrogate import PairCosts

# To charge much for a missing piece makes sentences long, and their ends broken.
_SURE_RULES = Rules(stray=6.0, excess=6.0, missing=4.0, punctuation=1.5)
_LOOSE_RULES = Rules(stray=0.5, excess=4.0)
_FIRST_GUESS_RULES = Rules(stray=3.0, excess=6.0, missing=1.0)
_CORRECTED_RULES = Rules(stray=2.0, excess=6.0, missing=3.0)
_FAINT = 0.3  # a chance below which a piece is left out of a first guess
_LIKELY = 0.5  # one from which a corrected piece is taken as sure
_DEPARTURE = 3.0  # nats, for a word that does not follow the one before it in a draft
_NATS_A_DEVIATION = 1.8  # of a pair's cost
_DEVIATIONS = (-3.0, 1.5)  # the least and the most that count

_Pairs = dict[str, dict[str, float]]  # as `Rules` has them


class Request(NamedTuple):
    """What the decoder is told, and held to."""

    prompt: Prompt
    rules: Rules


def ordered(goal: Goal, pieces: Pieces) -> Request:
    """All the goal's pieces, in the order of the nearest sentence so far."""
    prompt = goal.prompt
    rules = _SURE_RULES if goal.has_sure_pieces else _LOOSE_RULES
    if not goal.attempts:
        return Request(prompt, rules)
    (nearest,) = goal.nearest(1)
    if nearest is goal.draft:
        rules = following(rules, nearest.text)
    amounts = dict(zip(prompt.pieces, prompt.amounts, strict=True))
    written = [pieces.texts[piece] for piece in pieces.of_texts([nearest.text]).ids.tolist()]
    order = [piece for piece in dict.fromkeys([*written, *amounts]) if piece in amounts]
    return Request(prompt._replace(pieces=order, amounts=[amounts[p] for p in order]), rules)


def shuffled(goal: Goal, round_number: int) -> Request:
    """The goal's likely pieces in a random order, which the decoder is to keep to."""
    prompt = goal.prompt
    amounts = dict(zip(prompt.pieces, prompt.amounts, strict=True))
    likely = {piece: 1.0 for piece, chance in amounts.items() if chance >= _LIKELY}
    if goal.has_sure_pieces:
        rules = _SURE_RULES
    elif round_number and likely:
        prompt = prompt._replace(kind="exact")
        amounts = likely
        rules = _CORRECTED_RULES
    else:
        amounts = {piece: chance**2 for piece, chance in amounts.items() if chance >= _FAINT}
        rules = _FIRST_GUESS_RULES

    if goal.pairs:
        rules = advised(rules, goal.pairs)
    elif goal.draft:
        rules = following(rules, goal.draft.text)
    order = np.random.default_rng(round_number).permutation(list(amounts)).tolist()
    return Request(prompt._replace(pieces=order, amounts=[amounts[p] for p in order]), rules)


def following(rules: Rules, draft: str) -> Rules:
    """The rules, with a charge for each pair of neighbouring words that a draft lacks."""
    pairs: _Pairs = defaultdict(dict)
    for first, second in itertools.pairwise(["", *plain_words(draft)]):
        pairs[first][second] = 0.0
    return rules._replace(pairs=dict(pairs), other_pair=_DEPARTURE)


def advised(rules: Rules, costs: PairCosts) -> Rules:
    """The rules, with a reward or a charge for each pair of neighbouring words that has a cost."""
    values = np.array(list(costs.values()))
    deviations = (values / max(values.std(), 1e-9)).clip(*_DEVIATIONS)
    charges = dict(zip(costs, (_NATS_A_DEVIATION * deviations).tolist(), strict=True))

    # The rules see no commas, and part words at hyphens and apostrophes.
    before_comma = [(first, charge) for (first, second), charge in charges.items() if second == ","]
    after_comma = [(second, charge) for (first, second), charge in charges.items() if first == ","]
    offers = list(charges.items())
    for (first, into), (second, out_of) in itertools.product(before_comma, after_comma):
        offers.append(((first, second), (into + out_of) / 2))

    pairs: _Pairs = defaultdict(dict)
    for (first, second), charge in offers:
        ending = plain_words(first) if first else [""]
        opening = plain_words(second)
        if ending and opening:
            successors = pairs[ending[-1]]
            successors[opening[0]] = min(charge, successors.get(opening[0], charge))
    return rules._replace(pairs=dict(pairs))
