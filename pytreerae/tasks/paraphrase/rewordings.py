"""The learned wordings and patterns that fit a sentence, and what the critic thinks of them."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import offsets_of
from pytreerae.tasks.paraphrase.edits.edit import Edit, NewWord
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.phrase_table import (
    COMPLEMENT_ROLES,
    COMPLEMENTS,
    CONTENT,
    LONGEST_OPENING,
    LONGEST_PHRASE,
    LONGEST_TAIL,
    SLOT,
    PhraseTable,
    cue_of,
    kind_of,
    slot_kind,
)
from pytreerae.tasks.paraphrase.request import Request
from pytreerae.text.sequences import Sequences

_MOST_COST = 2.8
_COMPOUND_PENALTY = 0.75
_MOST_IN_SENTENCE = 8
_MOST_AT_WORD = 2
_CRITIC_SCALE = 0.3  # from its gain to nats
_MOST_CRITIC_GAIN = 1.0


class _Offer(NamedTuple):
    """An entry of the phrase table, at a place where its phrase stands."""

    span: range
    words: tuple[str, ...]
    penalty: float


def rewordings(
    sentences: Sequence[Sentence], known: Knowledge, request: Request
) -> list[list[Edit]]:
    """Find the few likeliest rewordings of each sentence.

    Args:
        sentences: The critic rates all of them in one batch.
        known: Has the phrase table and that critic.
        request: Has the weights.

    Returns:
        Edits for each sentence, with the critic's opinion as their `fit`.
    """
    offers = [list(_offers(sentence, known.phrase_table)) for sentence in sentences]
    all_gains = iter(_critic_gains(sentences, offers, known))
    edits = []
    for sentence, its_offers in zip(sentences, offers, strict=True):
        gains = [next(all_gains) for _ in its_offers]
        edits.append(_likeliest(sentence, its_offers, gains, request))
    return edits


def _likeliest(
    sentence: Sentence, offers: list[_Offer], gains: list[float], request: Request
) -> list[Edit]:
    most_cost = _MOST_COST * request.leeway
    most_edits = _MOST_IN_SENTENCE + 2 * request.count
    most_at_word = _MOST_AT_WORD + request.count // 2
    costs = [
        request.weights["trust"] * offer.penalty - request.weights["critic"] * gain
        for offer, gain in zip(offers, gains, strict=True)
    ]

    edits: list[Edit] = []
    edits_at: Counter[int] = Counter()
    for index in sorted(range(len(costs)), key=costs.__getitem__):
        if costs[index] > most_cost or len(edits) == most_edits:
            break
        span, words, penalty = offers[index]
        if edits_at[span.start] >= most_at_word or not sentence.language.may_reword(
            sentence, span, words
        ):
            continue
        for edit in filter(sentence.allows, sentence.reword("wording", penalty, span, words)):
            edit.fit = gains[index]
            edits.append(edit)
            edits_at[span.start] += 1
    return edits


def _offers(sentence: Sentence, phrase_table: PhraseTable) -> Iterator[_Offer]:
    for start in range(sentence.size):
        if sentence.lower[start] not in phrase_table.openings or _is_mistagged(sentence, start):
            continue
        for end in range(start + 1, min(sentence.size, start + LONGEST_PHRASE) + 1):
            phrase = " ".join(sentence.lower[start:end])
            if phrase not in phrase_table.phrases:
                continue
            span = range(start, end)
            if phrase_table.by_tags:
                kind = " ".join(sentence.tags[start:end]) + _complement(sentence, span)
                cue = ""
            else:
                kind = kind_of(sentence.upos, sentence.tags, start, end)
                cue = cue_of(sentence.lower, sentence.upos, start, end)
            in_compound = sentence.roles[start] == "compound" or sentence.has_child(
                end - 1, "compound"
            )
            for words, penalty in phrase_table.of(phrase, kind, cue):
                if not _repeats_a_word(sentence, span, words):
                    yield _Offer(span, words, penalty + _COMPOUND_PENALTY * in_compound)


def _repeats_a_word(sentence: Sentence, span: range, words: tuple[str, ...]) -> bool:
    if words[0] == sentence.word(span.start - 1) or words[-1] == sentence.word(span.stop):
        return True
    # A word that is already in the sentence names something else there.
    is_in_use = len(words) == 1 and words[0] in sentence.lower
    only_adds = set(sentence.lower[span.start : span.stop]) < set(
        words
    )  # as "had won" does to "won"
    return (is_in_use or only_adds) and sentence.has(span, *CONTENT)


def _is_mistagged(sentence: Sentence, node: int) -> bool:
    """A participle with a subject and no auxiliary is a past tense."""
    return (
        sentence.tags[node] == "VBN"
        and sentence.has_child(node, "nsubj")
        and not sentence.has_child(node, "aux")
    )


def _complement(sentence: Sentence, span: range) -> str:
    """The mark of what completes the phrase's verb."""
    verbs = [node for node in span if sentence.upos[node] == "VERB"]
    roles = {sentence.roles[child] for verb in verbs for child in sentence.children[verb]}
    found = [number for number, role in enumerate(COMPLEMENT_ROLES, 1) if role in roles]
    return COMPLEMENTS[max(found, default=0)]


def _critic_gains(
    sentences: Sequence[Sentence], offers: list[list[_Offer]], known: Knowledge
) -> list[float]:
    """In nats, for all the sentences' offers in a row."""
    all_offers = list(itertools.chain.from_iterable(offers))
    if known.critic is None or not all_offers:
        return [0.0] * len(all_offers)
    offsets = offsets_of(np.array([sentence.size for sentence in sentences]))
    ids = known.vocabulary.ids(word for sentence in sentences for word in sentence.lower)
    words = Sequences(ids, offsets)
    # The critic counts positions across the batch, and takes a root for its own head.
    local_heads = [
        node if head < 0 else head
        for sentence in sentences
        for node, head in enumerate(sentence.heads)
    ]
    heads = np.array(local_heads) + offsets[words.owners]
    sentence_starts = np.repeat(offsets[:-1], list(map(len, offers)))
    local_spans = np.array([(offer.span.start, offer.span.stop) for offer in all_offers])
    spans = local_spans + sentence_starts[:, None]
    end_words = (offer.words[end] for offer in all_offers for end in (0, -1))
    end_ids = known.vocabulary.ids(end_words).reshape(-1, 2)
    gains = known.critic.gains(words, heads, spans, end_ids)
    return list((_CRITIC_SCALE * np.minimum(gains, _MOST_CRITIC_GAIN)).tolist())


def patterns(sentence: Sentence, known: Knowledge) -> Iterator[Edit]:
    """The edits by learned patterns whose slot takes all the rest of the first statement."""
    lower = [word.replace("’", "'") for word in sentence.lower[: sentence.limit]]
    for start in range(1, min(LONGEST_OPENING + 1, sentence.limit)):
        for end in range(max(start + 1, sentence.limit - LONGEST_TAIL), sentence.limit + 1):
            pattern = " ".join([*lower[:start], SLOT, *lower[end:]])
            slot = range(start, end)
            if pattern not in known.phrase_table.phrases or sentence.cut(start, end) != slot:
                continue
            kind = slot_kind(sentence.heads, sentence.upos, sentence.tags, slot)
            for words, penalty in known.phrase_table.of(pattern, kind, ""):
                if sentence.language.keeps_quantities(pattern.split(), words):
                    yield _pattern_edit(sentence, slot, _as_usually_written(words, known), penalty)


def _pattern_edit(sentence: Sentence, slot: range, words: list[str], penalty: float) -> Edit:
    top = next(node for node in slot if sentence.heads[node] not in slot)
    parts = (slot if word == SLOT else NewWord(word, "X", "dep", top) for word in words)
    edit = sentence.edit("pattern", penalty, 0, sentence.limit, *parts)
    edit.rewords = True
    return edit


def _as_usually_written(words: Sequence[str], known: Knowledge) -> list[str]:
    """A pattern is in lower case, but "I" is not."""
    ids = known.vocabulary.ids(words)
    return [
        known.vocabulary._forms[word_id] if word_id else word
        for word, word_id in zip(words, ids, strict=True)
    ]
