"""The learned wordings and patterns that fit a sentence, and what the critics think of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import offsets_of
from pytreerae.tasks.paraphrase.edits.edit import Edit, New
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.wordings import (
    COMPLEMENT_ROLES,
    COMPLEMENTS,
    CONTENT,
    LONGEST_OPENING,
    LONGEST_PHRASE,
    LONGEST_TAIL,
    SLOT,
    Wordings,
    cue_of,
    kind_of,
    slot_kind,
)
from pytreerae.tasks.paraphrase.request import Request
from pytreerae.text.sequences import Sequences

_MOST_COST = 2.8
_COMPOUND_PENALTY = 0.75
_MOST_IN_SENTENCE, _MOST_AT_WORD = 8, 2
_NATIVE_SCALE, _MOST_GAIN = 0.3, 1.0
_PRETRAINED_SCALE, _PRETRAINED_CREDIT = 0.35, 0.9


class _Offer(NamedTuple):
    span: range
    words: tuple[str, ...]
    penalty: float


def rewordings(
    sentences: Sequence[Sentence], known: Knowledge, request: Request
) -> list[list[Edit]]:
    """The few likeliest for each sentence."""
    offers = [list(_offers(s, known.wordings)) for s in sentences]
    gains = iter(_native_gains(sentences, offers, known))
    weights, found = request.weights, []
    breadth, bound = (
        1 + bool(request.critic),
        _MOST_COST * request.leeway + _PRETRAINED_CREDIT * bool(request.critic),
    )
    for s, own in zip(sentences, offers, strict=True):
        scored = [(offer, next(gains)) for offer in own]
        costs = [weights["trust"] * o.penalty - weights["critic"] * gain for o, gain in scored]
        edits, changes, taken = list[Edit](), [], Counter[int]()
        for at in sorted(range(len(costs)), key=costs.__getitem__):
            (span, words, penalty), gain = scored[at]
            if costs[at] > bound or len(edits) == breadth * _MOST_IN_SENTENCE + 2 * request.count:
                break
            if taken[
                span.start
            ] < breadth * _MOST_AT_WORD + request.count // 2 and known.language.may_reword(
                s, span, words
            ):
                for edit in filter(s.allows, s.reword("wording", penalty, span, words)):
                    edit.fit, taken[span.start] = gain, taken[span.start] + 1
                    edits.append(edit)
                    changes.append((span.start, span.stop, words))
        if request.critic and edits:
            for edit, gain in zip(edits, request.critic(s.words, changes), strict=True):
                # What it finds as good as the source needs less proof from the pairs.
                edit.fit = edit.fit / 4 + _PRETRAINED_CREDIT + _PRETRAINED_SCALE * min(0, gain)
        found.append(edits)
    return found


def _offers(s: Sentence, wordings: Wordings) -> Iterator[_Offer]:
    for start in range(s.size):
        if s.lower[start] not in wordings.openings or _is_mistagged(s, start):
            continue
        for end in range(start + 1, min(s.size, start + LONGEST_PHRASE) + 1):
            if (phrase := " ".join(s.lower[start:end])) not in wordings.phrases:
                continue
            span = range(start, end)
            if wordings.by_tags:
                key = " ".join(s.tags[start:end]) + _complement(s, span), ""
            else:
                key = kind_of(s.upos, s.tags, start, end), cue_of(s.lower, s.upos, start, end)
            is_content = s.has(span, *CONTENT)
            in_compound = s.roles[start] == "compound" or s.has_child(end - 1, "compound")
            for words, penalty in wordings.of(phrase, *key):
                # A word that is already in the sentence names something else there.
                is_used = is_content and len(words) == 1 and words[0] in s.lower
                is_used |= is_content and set(s.lower[start:end]) < set(words)  # as in "had won"
                if not (is_used or words[-1] == s.word(end) or words[0] == s.word(start - 1)):
                    yield _Offer(span, words, penalty + _COMPOUND_PENALTY * in_compound)


def _is_mistagged(s: Sentence, node: int) -> bool:
    """A participle with a subject and no auxiliary is a past tense."""
    return s.tags[node] == "VBN" and s.has_child(node, "nsubj") and not s.has_child(node, "aux")


def _complement(s: Sentence, span: range) -> str:
    roles = {s.roles[n] for verb in span if s.upos[verb] == "VERB" for n in s.children[verb]}
    return COMPLEMENTS[max(n * (role in roles) for n, role in enumerate(COMPLEMENT_ROLES, 1))]


def _native_gains(
    sentences: Sequence[Sentence], offers: list[list[_Offer]], known: Knowledge
) -> list[float]:
    flat, ids = [offer for own in offers for offer in own], known.vocabulary.ids
    if known.critic is None or not flat:
        return [0.0] * len(flat)
    offsets = offsets_of(np.array([s.size for s in sentences]))
    words = Sequences(ids(word for s in sentences for word in s.lower), offsets)
    heads = np.array(
        [node if head < 0 else head for s in sentences for node, head in enumerate(s.heads)]
    )
    firsts = np.repeat(offsets[:-1], list(map(len, offers)))
    spans = np.array([(o.span.start, o.span.stop) for o in flat]) + firsts[:, None]
    new = ids(o.words[end] for o in flat for end in (0, -1)).reshape(-1, 2)
    gains = known.critic.gains(words, heads + offsets[words.owners], spans, new)
    return list((_NATIVE_SCALE * np.minimum(gains, _MOST_GAIN)).tolist())


def patterns(s: Sentence, known: Knowledge) -> Iterator[Edit]:
    """Those whose slot takes all the rest of the first statement."""
    lower, wordings = [word.replace("’", "'") for word in s.lower[: s.limit]], known.wordings
    for start in range(1, min(LONGEST_OPENING + 1, s.limit)):
        for end in range(max(start + 1, s.limit - LONGEST_TAIL), s.limit + 1):
            pattern, slot = " ".join([*lower[:start], SLOT, *lower[end:]]), range(start, end)
            if pattern not in wordings.phrases or s.cut(start, end) != slot:
                continue
            top = next(node for node in slot if s.heads[node] not in slot)
            for words, penalty in wordings.of(
                pattern, slot_kind(s.heads, s.upos, s.tags, slot), ""
            ):
                if not known.language.keeps_quantities(pattern.split(), words):
                    continue
                usual = [
                    known.vocabulary._forms[i] if i else w
                    for w, i in zip(words, known.vocabulary.ids(words), strict=True)
                ]
                parts = (slot if word == SLOT else New(word, "X", "dep", top) for word in usual)
                edit = s.edit("pattern", penalty, 0, s.limit, *parts)
                edit.rewords = True
                yield edit
