"""Putting other words in the place of some."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pytreerae.tasks.paraphrase.edits.edit import Edit, New
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.learned.wordings import (
    CONTENT,
    LONGEST_PHRASE,
    Wordings,
    cue_of,
    kind_of,
)


def reword(
    s: Sentence, name: str, penalty: float, span: range, words: Sequence[str]
) -> Iterator[Edit]:
    """The phrase's top word hands its place in the tree to the first of the new ones."""
    if s.cut(span.start, span.stop) != span or not all(s.words[node].islower() for node in span):
        return
    top = next(node for node in span if s.heads[node] not in span)
    rest = [New(word, s.upos[top], "fixed", top) for word in words[1:]]
    edit = s.edit(name, penalty, span.start, span.stop, top, *rest, forms={top: words[0]})
    edit.rewords = True
    yield edit


def rewordings(s: Sentence, wordings: Wordings) -> Iterator[Edit]:
    for start in range(s.size):
        if s.lower[start] not in wordings.openings:
            continue
        for end in range(start + 1, min(s.size, start + LONGEST_PHRASE) + 1):
            phrase = " ".join(s.lower[start:end])
            if phrase not in wordings.phrases:
                continue
            kind = kind_of(s.upos, s.tags, start, end)
            for words, penalty in wordings.of(phrase, kind, cue_of(s.lower, s.upos, start, end)):
                # A word that is already in the sentence names something else there.
                is_content = s.has(range(start, end), *CONTENT)
                if not (is_content and words[-1] in s.lower and len(words) == 1):
                    yield from reword(s, "wording", penalty, range(start, end), words)
