"""From a line as people write it to plain sentences, and from their paraphrases back to a line."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Collection, Sequence

from pytreerae.tasks.paraphrase.capitals import Capitals
from pytreerae.tasks.paraphrase.check import Parse
from pytreerae.tasks.paraphrase.learned.corpus_statistics import CorpusStatistics
from pytreerae.tasks.paraphrase.markup import frames_of, verbatim_spans
from pytreerae.tasks.paraphrase.request import Paraphrase
from pytreerae.tasks.paraphrase.retokenise import (
    concatenated,
    subtree,
    with_whole_words,
    word_starts,
)
from pytreerae.text.tree import Tree

_STOPS = frozenset(".!?…。！？")


class Line:
    """A line's sentences, and what it takes to put their paraphrases back together.

    Attributes:
        sentences: In ordinary case, without the markup between them. Each slot, address or piece
            of code in them is one word.
        capitals: The line's style of capitals.
        needs_parsing: Whether the sentences differ from the line that the parser saw.
    """

    def __init__(self, tree: Tree, statistics: CorpusStatistics) -> None:
        text = tree.text
        frames = frames_of(text)
        tree = with_whole_words(tree, [*frames, *verbatim_spans(text, frames)])
        frame_words = _words_that_are_frames(tree) if frames else set()
        self.capitals = Capitals(tree, statistics, markup=frame_words)
        plain = self.capitals.removed(tree)

        spans = _parts_of(plain, frame_words)
        self._parts = [plain] if len(spans) == 1 else [subtree(plain, span) for span in spans]
        self._spaces = [tree.space_after[span[-1]] for span in spans[:-1]] + [True]
        self._prose = [part for part, span in enumerate(spans) if span.start not in frame_words]
        self._frames = {
            part: subtree(tree, span) for part, span in enumerate(spans) if part not in self._prose
        }
        self.sentences = [self._parts[part] for part in self._prose]
        self.needs_parsing = self.capitals.is_style or len(spans) > 1

    def joined(self, paraphrases: Sequence[list[Paraphrase]]) -> list[Paraphrase]:
        """Put the sentences' paraphrases together.

        Args:
            paraphrases: Those of each sentence, best first.

        Returns:
            Those of the line. To the nth, each sentence gives its nth paraphrase, or its last, or
            if it has none, itself.
        """
        if paraphrases and not self.needs_parsing:
            return paraphrases[0]
        lines = []
        for rank in range(max(map(len, paraphrases), default=0)):
            trees = dict(self._frames)
            chosen = []
            for part, sentence, found in zip(self._prose, self.sentences, paraphrases, strict=True):
                if found:
                    chosen.append(found[min(rank, len(found) - 1)])
                trees[part] = self.capitals.restored(chosen[-1].tree if found else sentence)
            in_order = [trees[part] for part in sorted(trees)]
            tree = concatenated(in_order, self._spaces, main=self._prose[0])
            lines.append(_with_total_scores(tree, chosen))
        return lines


def _with_total_scores(tree: Tree, sentences: Sequence[Paraphrase]) -> Paraphrase:
    scores: Counter[str] = Counter()
    for sentence in sentences:
        scores.update(sentence.scores)
    return Paraphrase(
        tree,
        score=sum(sentence.score for sentence in sentences),
        scores=dict(scores),
        edits=tuple(edit for sentence in sentences for edit in sentence.edits),
    )


def parse_whole_words(parse: Parse, texts: list[str]) -> list[Tree]:
    """Parse sentences, with each slot, address or piece of code as one word, as in a `Line`."""
    return [with_whole_words(tree, verbatim_spans(tree.text)) for tree in parse(texts)]


def parse_again(lines: Sequence[Line], parse: Parse) -> None:
    """Replace the trees of the sentences that were cut from their lines, or changed case.

    A parser reads single sentences in ordinary case far better than it read their lines.
    """
    changed = [line for line in lines if line.needs_parsing]
    texts = [sentence.text for line in changed for sentence in line.sentences]
    if not texts:
        return
    trees = iter(parse_whole_words(parse, texts))
    for line in changed:
        line.sentences = [next(trees) or sentence for sentence in line.sentences]


def _words_that_are_frames(tree: Tree) -> set[int]:
    starts = {start for start, _ in frames_of(tree.text)}
    return {word for word, start in enumerate(word_starts(tree)) if start in starts}


def _parts_of(tree: Tree, frame_words: Collection[int]) -> list[range]:
    """The words of each sentence, and of each frame."""
    cuts = sorted({0, len(tree), *frame_words, *(word + 1 for word in frame_words)})
    starts = []
    for start, end in itertools.pairwise(cuts):
        starts += _sentence_starts(tree, range(start, end))
    return [range(start, end) for start, end in itertools.pairwise([*starts, len(tree)])]


def _sentence_starts(tree: Tree, span: range) -> list[int]:
    """A stop within quotes or brackets ends no sentence."""
    starts = [span.start]
    depth = 0
    is_quoted = False
    for position in span[:-2]:
        word = tree.words[position]
        depth += (word in ("(", "[", "“")) - (word in (")", "]", "”"))
        is_quoted ^= word == '"'
        stop = tree.words[position - 1] if word in ("”", '"') else word
        if not _STOPS.issuperset(stop) or not tree.space_after[position] or depth > 0 or is_quoted:
            continue
        following = tree.words[position + 1]
        lacks_capital = following.islower() and not tree.words[starts[-1]].islower()
        if position > starts[-1] and following[0].isalnum() and not lacks_capital:
            starts.append(position + 1)
    return starts
