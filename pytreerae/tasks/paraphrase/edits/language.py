"""What a language may add to the general edits. As it stands, this is any language."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from pytreerae.tasks.paraphrase.edits.edit import Edit

# A sentence knows its language, so this module cannot import that class.
_Sentence = TypeVar("_Sentence")


class Language(Generic[_Sentence]):
    has_fixed_order = False  # whether subject, verb and object must stay as they are
    negations: frozenset[str] = frozenset()
    offensive_words: frozenset[str] = frozenset()  # never brought into a sentence
    subordinators: frozenset[str] = frozenset()  # whose clauses can come first or last
    anaphors: frozenset[str] = frozenset()  # words that refer to what came before
    finite_tags: frozenset[str] = frozenset()
    time_words: frozenset[str] = frozenset()

    def fill_tags(self, sentence: _Sentence) -> None:
        """Fills in `tags` where the parser gave none."""

    def mobility(self, marker: str) -> float:
        """In nats: how freely the phrases that this word opens move about their clause."""
        return 0.0

    def governs(self, sentence: _Sentence, verb: int, preposition: int) -> bool:
        """Whether a preposition belongs to the verb, as in "look after"."""
        return False

    def narrows(self, sentence: _Sentence, span: range) -> bool:
        """Whether a word here denies or singles out what follows it, as "few" and "only" do."""
        return False

    def may_reword(self, sentence: _Sentence, span: range, words: Sequence[str]) -> bool:
        """Whether a learned wording may take the place of `span`."""
        return True

    def keeps_quantities(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Whether the words of two patterns agree on how many and how often."""
        return True

    def edits(self, sentence: _Sentence) -> Iterator[Edit]:
        return iter(())

    def edits_to_judge(self, sentence: _Sentence) -> Iterator[Edit]:
        """More edits, for a search whose pretrained judges see each in its context."""
        return iter(())

    def judged_penalty(self, sentence: _Sentence, edit: Edit) -> float:
        """The penalty of any edit, in that search."""
        return edit.penalty

    def fix_joins(self, words: list[str], joins: list[int]) -> None:
        """Adjusts each word at `joins`, which has a new neighbour on its right."""
