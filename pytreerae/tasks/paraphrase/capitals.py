"""Lines in capitals throughout, or with one on each word: to ordinary case, and back."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection

from pytreerae.tasks.paraphrase.learned.corpus_statistics import CorpusStatistics
from pytreerae.tasks.paraphrase.markup import verbatim_spans
from pytreerae.text.detokenise import capitalise_opening
from pytreerae.text.tree import Tree

_LEAST_WORDS = 3  # for capitals on them all to be a style, and no name
_SMALL_WORD = 3  # letters, which a title may leave in lower case


class Capitals:
    """A line's use of capitals.

    Attributes:
        is_style: Whether it has them throughout, or on each word.
        mark_names: Whether a name would stand out in it by its capital.
    """

    def __init__(
        self, tree: Tree, statistics: CorpusStatistics, markup: Collection[int] = ()
    ) -> None:
        """`markup` has the positions of the words that are no part of the prose."""
        self._statistics = statistics
        prose = [position for position in range(len(tree)) if position not in markup]
        self._opening = prose[0] if prose else 0
        self._as_written = {word.lower(): word for word in tree.words[self._opening + 1 :]}
        words = [word for word in tree.words if word.isalpha() and word.lower() != word.upper()]
        capitalised = [word for word in words[1:] if word[0].isupper()]
        self._is_upper = len(words) >= _LEAST_WORDS and all(map(str.isupper, words))
        is_title = (
            len(capitalised) >= max(_LEAST_WORDS, len(words) / 2)
            and all(word[0].isupper() or len(word) <= _SMALL_WORD for word in words)
            and not all(map(statistics.is_name, capitalised))
        )
        self.is_style = self._is_upper or is_title
        self.mark_names = not self.is_style and not all(map(str.islower, words))

    def removed(self, tree: Tree) -> Tree:
        """The line's tree in ordinary case."""
        if not self.is_style:
            return tree
        plain = _recased(tree, self._plain)
        words = plain.words[: self._opening]
        prose = plain.words[self._opening :]
        for word, capitalised in zip(prose, capitalise_opening(prose), strict=True):
            words.append(word if verbatim_spans(word) else capitalised)
        return dataclasses.replace(plain, words=words)

    def restored(self, tree: Tree) -> Tree:
        """A tree in ordinary case, put into the line's style."""
        return _recased(tree, self._styled) if self.is_style else tree

    def _plain(self, word: str) -> str:
        is_name = word.isalpha() and self._statistics.is_name(word)
        if self._is_upper:
            return word.title() if is_name else word.lower()
        return word.lower() if word.istitle() and not is_name else word

    def _styled(self, word: str) -> str:
        if self._is_upper:
            return word.upper()
        is_new = word.islower() and word.isalpha()
        return self._as_written.get(word, word.title() if is_new else word)


def _recased(tree: Tree, change: Callable[[str], str]) -> Tree:
    """A slot, an address or code stays as it is."""
    words = [word if verbatim_spans(word) else change(word) for word in tree.words]
    multiwords = []
    for first, last, text in tree.multiwords:
        is_run_together = text == "".join(tree.words[first - 1 : last])
        recased = "".join(words[first - 1 : last]) if is_run_together else change(text)
        multiwords.append((first, last, recased))
    return dataclasses.replace(tree, words=words, multiwords=multiwords)
