"""Lines in capitals throughout, or with one on each word: to ordinary case, and back."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

from pytreerae.models.parser.whole_tokens import whole_spans
from pytreerae.tasks.paraphrase.learned.habits import Habits
from pytreerae.text.detokenise import capitalise_opening
from pytreerae.text.tree import Tree

_LEAST_WORDS = 3  # for capitals on them all to be a style, and no name
_SMALL_WORD = 3  # letters, which a title may leave in lower case


class Capitals:
    def __init__(self, tree: Tree, habits: Habits) -> None:
        self._habits, self._written = habits, {word.lower(): word for word in tree.words[1:]}
        words = [word for word in tree.words if word.isalpha() and word.lower() != word.upper()]
        capitalised = [word for word in words[1:] if word[0].isupper()]
        self._is_upper = len(words) >= _LEAST_WORDS and all(map(str.isupper, words))
        is_title = (
            len(capitalised) >= max(_LEAST_WORDS, len(words) / 2)
            and all(word[0].isupper() or len(word) <= _SMALL_WORD for word in words)
            and not all(map(habits.is_name, capitalised))
        )
        self.is_style = self._is_upper or is_title
        self.mark_names = not self.is_style and not all(map(str.islower, words))

    def removed(self, tree: Tree) -> Tree:
        if not self.is_style:
            return tree
        plain = _recased(tree, self._plain)
        return dataclasses.replace(plain, words=capitalise_opening(plain.words))

    def restored(self, tree: Tree) -> Tree:
        return _recased(tree, self._styled) if self.is_style else tree

    def _plain(self, word: str) -> str:
        is_name = word.isalpha() and self._habits.is_name(word)
        if self._is_upper:
            return word.title() if is_name else word.lower()
        return word.lower() if word.istitle() and not is_name else word

    def _styled(self, word: str) -> str:
        if self._is_upper:
            return word.upper()
        is_new = word.islower() and word.isalpha()
        return self._written.get(word, word.title() if is_new else word)


def _recased(tree: Tree, change: Callable[[str], str]) -> Tree:
    """A slot, an address or a code stays as it is."""
    words = [word if whole_spans(word) else change(word) for word in tree.words]
    multiwords = [
        (
            a,
            b,
            "".join(words[a - 1 : b]) if text == "".join(tree.words[a - 1 : b]) else change(text),
        )
        for a, b, text in tree.multiwords
    ]
    return dataclasses.replace(tree, words=words, multiwords=multiwords)
